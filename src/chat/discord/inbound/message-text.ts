// Turns a Discord message into the text and files that the model gets.

import {
  type APIEmbed,
  type APIMessage,
  type APIPoll,
  type APIUser,
  type Client,
  ComponentType,
  type Guild,
  MessageType,
} from "discord.js";
import type { Attachment } from "../../../core/thread/place.ts";
import type { Said } from "../../platform.ts";
import { type Members, type Membership, memberOf, ownRole } from "../directory.ts";
import { messageId } from "../messages.ts";

type Mentioned = APIUser & { member?: Membership };

type Body = Pick<APIMessage, "content" | "mentions" | "embeds" | "components"> & Pick<Partial<APIMessage>, "poll">;

/** The kinds of message that somebody wrote. The others are Discord's own, such as "pinned a message". */
const WRITTEN = [MessageType.Default, MessageType.Reply, MessageType.ChatInputCommand, MessageType.ContextMenuCommand];

export function isWritten({ author, type }: APIMessage): boolean {
  return !author.system && WRITTEN.includes(type);
}

export function isFromBot({ author, webhook_id }: APIMessage): boolean {
  return Boolean(author.bot || webhook_id);
}

/** A fetched message does not give its author's nickname or roles, so they are looked up. */
export async function saidIn(
  client: Client,
  guild: Guild | undefined,
  members: Members,
  message: APIMessage,
): Promise<Said> {
  const { id, channel_id, author, webhook_id } = message;
  const membership = guild && !webhook_id ? await members.find(guild.id, author.id) : undefined;
  return { id: messageId(channel_id, id), author: memberOf(author, membership), ...contentOf(client, guild, message) };
}

/** A forward has no content of its own: the original's text and files are in a snapshot, without its author. */
export function contentOf(client: Client, guild: Guild | undefined, message: APIMessage): Omit<Said, "id" | "author"> {
  const forwarded = message.message_snapshots?.map((snapshot) => snapshot.message) ?? [];
  const textOf = (body: Body): string => plainText(client, guild, shownIn(body), body.mentions);
  const parts = [textOf(message), ...forwarded.map((original) => `[Forwarded message]\n${textOf(original)}`.trim())];
  return {
    text: parts.filter(Boolean).join("\n\n"),
    attachments: [message, ...forwarded].flatMap(attachmentsOf),
    ...(isFromBot(message) && { fromBot: true }),
  };
}

function shownIn({ content, embeds = [], components = [], poll }: Body): string {
  // A link's preview is the page's text, not the author's.
  const own = embeds.filter(({ type = "rich", url }) => type === "rich" && !(url && content.includes(url)));
  return [content, ...own.map(embedText), ...components.flatMap(componentText), poll && pollText(poll)]
    .filter(Boolean)
    .join("\n\n");
}

function embedText({ author, title, url, description, fields = [], footer }: APIEmbed): string {
  const heading = title && url ? `${title} (${url})` : title;
  const lines = [
    author?.name,
    heading,
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    footer?.text,
  ];
  return lines.filter(Boolean).join("\n");
}

function componentText(component: { type: ComponentType; content?: string; components?: object[] }): string[] {
  if (component.type === ComponentType.TextDisplay) return [component.content ?? ""];
  return (component.components as (typeof component)[] | undefined)?.flatMap(componentText) ?? [];
}

function pollText({ question, answers, results }: APIPoll): string {
  const lines = answers.map(({ answer_id, poll_media }) => {
    const votes = results && (results.answer_counts.find(({ id }) => id === answer_id)?.count ?? 0);
    return `- ${poll_media.text}${votes === undefined ? "" : ` (votes: ${votes})`}`;
  });
  return [`[Poll] ${question.text}`, ...lines].join("\n");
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
