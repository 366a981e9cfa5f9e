import { giveWay } from "../core/pace.ts";
import { PART_CHARS, SECRET_CHARS } from "../core/parts.ts";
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
      // Latin-1 gives every byte back as it was, so only the secrets change.
      for (let at = 0; at < file.length; at += PART_CHARS) {
        if (at > 0) await giveWay();
        const text = file.toString("latin1", at, at + PART_CHARS + SECRET_CHARS);
        if (redact(text) !== text) return Buffer.from(redact(file.toString("latin1")), "latin1");
      }
      return file;
    },
  };
}
