// Turns a Discord message into the text and files that the model gets.

import type { APIMessage, APIUser, Client, Guild } from "discord.js";
import type { Attachment } from "../../../core/thread/place.ts";
import type { Incoming } from "../../platform.ts";
import { type Membership, memberOf, ownRole } from "../directory.ts";

type Mentioned = APIUser & { member?: Membership };

/** A forward has no content of its own: the original's text and files are in a snapshot, without its author. */
export function contentOf(
  client: Client,
  guild: Guild | undefined,
  message: APIMessage,
): Pick<Incoming, "text" | "attachments"> {
  const forwarded = message.message_snapshots?.map((snapshot) => snapshot.message) ?? [];
  const textOf = ({ content, mentions }: Pick<APIMessage, "content" | "mentions">): string =>
    plainText(client, guild, content, mentions);
  const parts = [textOf(message), ...forwarded.map((original) => `[Forwarded message]\n${textOf(original)}`.trim())];
  return { text: parts.filter(Boolean).join("\n\n"), attachments: [message, ...forwarded].flatMap(attachmentsOf) };
}

export function attachmentsOf({ attachments }: Pick<APIMessage, "attachments">): Attachment[] {
  return attachments.map(({ filename, size, content_type = "application/octet-stream", url }) => ({
    name: filename,
    size,
    mediaType: content_type,
    url,
  }));
}

/** Drops the bot's own mention and turns the others into names. */
export function plainText(client: Client, guild: Guild | undefined, text: string, mentioned: Mentioned[] = []): string {
  function label(sign: string, id: string): string | undefined {
    if (sign === "#") return guild?.channels.cache.get(id)?.name;
    if (sign === "@&") return guild?.roles.cache.get(id)?.name;
    const user = mentioned.find((candidate) => candidate.id === id);
    if (user?.member) return memberOf(user, user.member).name;
    const known = guild?.members.cache.get(id) ?? client.users.cache.get(id);
    return known?.displayName ?? (user && memberOf(user).name);
  }
  const own = [client.user?.id, ownRole(client, guild)];
  return text
    .replace(/<(@[!&]?|#)(\d{1,20})>( ?)/g, (typed, sign: string, id: string, space: string) => {
      if (own.includes(id)) return "";
      const name = label(sign, id);
      return name ? `${sign[0]}${name}${space}` : typed;
    })
    .trim();
}
