import { giveWay, joinBytes } from "../core/pace.ts";
import { PART_CHARS, redacted } from "../core/parts.ts";
import type { Workspace } from "../core/ports/workspace.ts";

/** A shorter value is a placeholder, such as "ollama", and hiding it would garble ordinary text. */
export const SHORTEST_SECRET = 10;

/** Gives JSON data back with every secret in it hidden. */
export type Redact = <Data>(data: Data) => Data;

export function redactor(secrets: string[], shortest = SHORTEST_SECRET): Redact {
  const hidden = secrets.filter(({ length }) => length >= shortest).sort((a, b) => b.length - a.length);
  const spellings = hidden.map((secret) => JSON.stringify(secret).slice(1, -1));
  const hide = (text: string): string => hidden.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
  return (data) => {
    if (typeof data === "string") return hide(data) as typeof data;
    const json = hidden.length > 0 ? (JSON.stringify(data) ?? "") : "";
    if (!spellings.some((spelling) => json.includes(spelling))) return data;
    return JSON.parse(json, (_key, value) => (typeof value === "string" ? hide(value) : value));
  };
}

/** A workspace's files are posted in the thread without passing through the journal. */
export function withoutSecrets(workspace: Workspace, redact: Redact): Workspace {
  return {
    ...workspace,
    async read(thread, path) {
      const bytes = await workspace.read(thread, path);
      const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      // Latin-1 gives every byte back as it was, so a file with no secret is unchanged.
      const [parts, chunks]: [string[], Buffer[]] = [[], []];
      for (let at = 0; at < file.length; at += PART_CHARS) {
        parts.push(file.toString("latin1", at, at + PART_CHARS));
        await giveWay();
      }
      for (const part of await redacted(parts, redact)) {
        chunks.push(Buffer.from(part, "latin1"));
        await giveWay();
      }
      return joinBytes(chunks);
    },
  };
}
