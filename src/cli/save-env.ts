import { existsSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { parse } from "dotenv";
import { UserError } from "../core/errors.ts";
import { ENV_FILE, readEnvFile } from "../settings/index.ts";

/** An empty value unsets a variable. */
export type Changes = Record<string, string>;

/** Every other line stays as it is. A line that is replaced or unset stays too, as a comment. */
export function withChanges(text: string, changes: Changes): string {
  const before = parse(text);
  const changed = Object.entries(changes).filter(([name, value]) => value !== (before[name] ?? ""));
  const lines = (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []).map((line) =>
    changed.some(([name]) => name in parse(line)) ? `# ${line}` : line,
  );
  for (const [name, value] of changed) {
    if (value) lines.push(`${name}=${/^[\w./:@+=,-]+$/.test(value) ? value : `'${value}'`}`);
  }
  const result = [...lines, ""].join(text.includes("\r\n") ? "\r\n" : "\n");
  const set = (values: Changes): Changes => Object.fromEntries(Object.entries(values).filter(([, value]) => value));
  if (isDeepStrictEqual(set(parse(result)), set({ ...before, ...changes }))) return result;
  throw new UserError(`${Object.keys(changes).join(", ")} cannot be written to .env safely. Edit the file yourself.`);
}

/** Replaces the file in one step, so it is never half written. Only its owner can read it. */
export function saveEnv(changes: Changes): void {
  const path = existsSync(ENV_FILE) ? realpathSync(ENV_FILE) : ENV_FILE;
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, withChanges(readEnvFile(), changes), { mode: 0o600, flag: "wx" });
  renameSync(draft, path);
}
