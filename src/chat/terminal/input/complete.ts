import { readdirSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import type { CompleterResult } from "node:readline";
import type { CommandInfo } from "../../platform.ts";
import { withHome } from "../attachments.ts";

const TERMINAL_ONLY = ["attach ", "quit"];

/** What Tab offers for the text before the cursor, and the part of that text which the offers start with. */
export function complete(line: string, commands: readonly CommandInfo[]): CompleterResult {
  const path = /^\s*\/attach\s+(.*)$/i.exec(line)?.[1];
  if (path !== undefined) return completePath(path);
  const typed = /^\s*(\/(?:agent )?)([a-z]*)$/i.exec(line);
  if (!typed) return [[], line];
  const [, slash = "", start = ""] = typed;
  const names = [...commands.map(({ name, argument }) => (argument ? `${name} ` : name)), ...TERMINAL_ONLY];
  const matches = names.filter((name) => name.startsWith(start.toLowerCase())).sort();
  return [matches.map((name) => slash + name), slash + start];
}

function completePath(path: string): CompleterResult {
  const cut = Math.max(path.lastIndexOf("/"), path.lastIndexOf(sep)) + 1;
  const [folder, start] = [withHome(path.slice(0, cut)) || ".", path.slice(cut)];
  const names = (attempt(() => readdirSync(folder)) ?? [])
    .filter((name) => name.startsWith(start) && (start !== "" || !name.startsWith(".")) && !/\p{Cc}/u.test(name))
    .map((name) => (attempt(() => statSync(join(folder, name)))?.isDirectory() ? `${name}/` : name));
  return [names.sort(), start];
}

/** A folder that cannot be read has nothing to offer, and `/attach` says why when it is tried. */
function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
