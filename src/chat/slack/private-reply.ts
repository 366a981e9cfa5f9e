import type { webApi } from "@slack/bolt";
import type { CommandReply } from "../platform.ts";
import { toPlatformError } from "./errors.ts";
import { layoutForSlack } from "./markup.ts";
import { upload } from "./outbound.ts";

/** A command's response_url takes five messages, and one may be needed to say where the files are. */
const MAX_PIECES = 4;

/** The pieces to show one person. An ephemeral message holds no files, so those go to the person's DM first. */
export async function preparePrivateReply(
  client: webApi.WebClient,
  user: string,
  reply: CommandReply,
): Promise<string[]> {
  const pieces = layoutForSlack(reply.text);
  const whole = pieces.length > MAX_PIECES ? [{ name: "reply.md", bytes: Buffer.from(reply.text) }] : [];
  const files = [...whole, ...(reply.files ?? [])];
  if (files.length === 0) return pieces;

  const names = files.map(({ name }) => `\`${name}\``).join(", ");
  let note = `I sent you ${names} in a direct message.`;
  try {
    const { channel } = await client.conversations.open({ users: user });
    await upload(client, files, String(channel?.id));
  } catch (error) {
    note = `I could not send you ${names}. ${toPlatformError(error).message}`;
  }
  return [...pieces.slice(0, MAX_PIECES), ...layoutForSlack(note).slice(0, 1)];
}
