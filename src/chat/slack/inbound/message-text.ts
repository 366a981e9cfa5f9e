// Turns a Slack message into the text and files that the model gets.
import { z } from "zod";
import type { Said } from "../../platform.ts";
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

const fieldSchema = z.object({ text: z.string() });
const blockSchema = z.object({
  type: z.string(),
  text: z
    .union([z.string(), fieldSchema.transform(({ text }) => text)])
    .optional()
    .catch(undefined),
  fields: z.array(fieldSchema).catch([]),
  elements: z.array(z.unknown()).catch([]),
});

export type Speaker = Pick<Session, "client" | "botId" | "directory">;

/** A pasted table, a forwarded message and most of an app's message are no part of `text`. */
export async function contentOf(
  { client, botId, directory }: Speaker,
  message: Message,
): Promise<Omit<Said, "id" | "author">> {
  const plain = (markup?: string | null): Promise<string> => plainText(markup ?? "", botId, directory);
  const joined = async (parts: Promise<string>[], gap = "\n\n"): Promise<string> =>
    (await Promise.all(parts)).filter(Boolean).join(gap);

  /** A person's rich text only repeats the message's text. Where an app has laid out blocks, its text is not shown. */
  async function textOf({ text, blocks }: { text?: string | null; blocks: unknown[] }): Promise<string> {
    const laidOut = await joined(blocks.flatMap(markupIn).map(plain), "\n");
    const rich = text ? [] : blocks.filter((block) => blockSchema.safeParse(block).data?.type === "rich_text");
    const tables = blocks.map((block) => tableText(block, directory));
    return joined([
      laidOut ? Promise.resolve(laidOut) : plain(text),
      ...rich.map((block) => elementText(block, directory)),
      ...tables,
    ]);
  }

  const isForward = ({ is_share, is_msg_unfurl }: Message["attachments"][number]): boolean =>
    Boolean(is_share || is_msg_unfurl);
  const attached = message.attachments.map(async (one) => {
    const { author_name, pretext, title, fields, footer, fallback, blocks } = one;
    if (isForward(one))
      return `[Forwarded message${author_name ? ` from ${author_name}` : ""}]\n${await textOf(one)}`.trim();
    // A link's preview is the page's text, not the author's.
    if (one.from_url || one.original_url || !isFromBot(message))
      return joined(blocks.map((block) => tableText(block, directory)));
    const rows = fields.map((field) => plain(`${field.title}: ${field.value}`));
    return (await joined([plain(pretext), plain(title), textOf(one), ...rows, plain(footer)], "\n")) || plain(fallback);
  });
  const files = [message, ...message.attachments.filter(isForward)].flatMap(({ files }) => files);
  const [text, attachments] = await Promise.all([
    joined([textOf(message), ...attached]),
    // A deleted file leaves a tombstone in its message.
    Promise.all(files.filter(({ mode }) => mode !== "tombstone").map((file) => attachmentOf(client, file))),
  ]);
  return { text, attachments, ...(isFromBot(message) && { fromBot: true }) };
}

export function isFromBot({ bot_id, user }: Message): boolean {
  return Boolean(bot_id) || user === "USLACKBOT";
}

/** The text of a header, a section, a context or a Markdown block, which is how apps write alerts and polls. */
function markupIn(given: unknown): string[] {
  const { data: block } = blockSchema.safeParse(given);
  if (!block || !["header", "section", "context", "markdown"].includes(block.type)) return [];
  const notes = block.elements.flatMap((element) => fieldSchema.safeParse(element).data ?? []);
  return [block.text ?? "", ...[...block.fields, ...notes].map(({ text }) => text)];
}

/** A table block as Markdown. */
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
