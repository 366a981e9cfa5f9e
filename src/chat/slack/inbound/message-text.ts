// Turns a Slack message into the text and files that the model gets.
import { z } from "zod";
import type { Incoming } from "../../platform.ts";
import type { Directory } from "../directory.ts";
import { attachmentOf } from "../files.ts";
import type { Message } from "../messages.ts";
import type { Session } from "./events.ts";

const SPECIAL = /<([^<>]*)>/;

const tableSchema = z.object({ type: z.literal("table"), rows: z.array(z.array(z.unknown())) });
const word = z
  .union([z.string(), z.number().transform(String)])
  .optional()
  .catch(undefined);
const elementSchema = z.object({
  type: z.string(),
  elements: z.array(z.unknown()).optional(),
  text: word,
  value: word,
  url: word,
  name: word,
  fallback: word,
  range: word,
  user_id: word,
  usergroup_id: word,
  channel_id: word,
});

/** A pasted table and a forwarded message are no part of `text`: they come in blocks and attachments. */
export async function contentOf(
  { client, botId, directory }: Session,
  message: Message,
): Promise<Pick<Incoming, "text" | "attachments">> {
  async function textOf({ text, blocks }: { text?: string | null; blocks: unknown[] }): Promise<string> {
    const parts = [plainText(text ?? "", botId, directory), ...blocks.map((block) => tableText(block, directory))];
    return (await Promise.all(parts)).filter(Boolean).join("\n\n");
  }
  // Other attachments are previews of links, whose text the person did not write.
  const attached = message.attachments.map(async ({ is_share, author_name, text, blocks }) =>
    is_share
      ? `[Forwarded message${author_name ? ` from ${author_name}` : ""}]\n${await textOf({ text, blocks })}`.trim()
      : textOf({ blocks }),
  );
  const files = [message, ...message.attachments.filter(({ is_share }) => is_share)].flatMap(({ files }) => files);
  const [parts, attachments] = await Promise.all([
    Promise.all([textOf(message), ...attached]),
    Promise.all(files.map((file) => attachmentOf(client, file))),
  ]);
  return { text: parts.filter(Boolean).join("\n\n"), attachments };
}

/** A table block as Markdown. Any other block only repeats the message's text. */
async function tableText(block: unknown, directory: Directory): Promise<string> {
  const rows = tableSchema.safeParse(block).data?.rows ?? [];
  const lines = rows.map(async (row) => {
    const cells = await Promise.all(row.map((cell) => elementText(cell, directory)));
    return `| ${cells.map((cell) => cell.trim().replace(/\s+/g, " ").replaceAll("|", "\\|")).join(" | ")} |`;
  });
  const [header, ...body] = await Promise.all(lines);
  return header ? [header, `|${" --- |".repeat(rows[0]?.length ?? 0)}`, ...body].join("\n") : "";
}

async function elementText(given: unknown, directory: Directory): Promise<string> {
  const { data: element } = elementSchema.safeParse(given);
  if (!element) return "";
  const { type, elements, text, url, channel_id, range } = element;
  if (elements) {
    const parts = await Promise.all(elements.map((part) => elementText(part, directory)));
    return parts.join(type === "rich_text" || type === "rich_text_list" ? "\n" : "");
  }
  const person = element.user_id ?? element.usergroup_id;
  if (person || range) return `@${person ? await directory.nameOf(person) : range}`;
  if (url) return text && text !== url ? `${text} (${url})` : url;
  if (channel_id) return `#${await directory.nameOf(channel_id)}`;
  return type === "emoji" ? `:${element.name}:` : (text ?? element.value ?? element.fallback ?? "");
}

export function decodeEntities(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** Slack's markup as the person typed it, without mentions of the bot. */
export async function plainText(markup: string, botId: string, directory: Directory): Promise<string> {
  const parts = markup.replace(new RegExp(`<@${botId}(\\|[^<>]*)?> ?`, "g"), "").split(SPECIAL);
  const texts = parts.map((part, index) =>
    index % 2 ? unwrap(decodeEntities(part), directory) : decodeEntities(part),
  );
  return (await Promise.all(texts)).join("").trim();
}

async function unwrap(special: string, directory: Directory): Promise<string> {
  const [target = "", ...rest] = special.split("|");
  const label = rest.join("|");
  if (target.startsWith("@")) return `@${await directory.nameOf(target.slice(1))}`;
  if (target.startsWith("#")) return `#${label || (await directory.nameOf(target.slice(1)))}`;
  if (target.startsWith("!subteam^")) return label || `@${await directory.nameOf(target.slice("!subteam^".length))}`;
  if (target.startsWith("!date^")) return label;
  if (target.startsWith("!")) return `@${target.slice(1)}`;
  if (!label) return target;
  // Slack turns a typed example.com into a link, and keeps what was typed as the label.
  const wasTyped = label === target || label === target.replace(/^(https?:\/\/|mailto:|tel:)/, "");
  return wasTyped ? label : `${label} (${target})`;
}
