import type { Directory } from "../directory.ts";

const SPECIAL = /<([^<>]*)>/;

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
