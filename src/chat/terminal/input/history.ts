import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export const HISTORY_SIZE = 500;

/** One entry a line, the latest first. */
export function readHistory(file: string): string[] {
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
}

/** The file is read afresh, so as to keep another terminal's entries, and not to bring back what `purge` deleted. */
export function addToHistory(file: string, entry: string): void {
  const entries = [entry, ...readHistory(file).filter((earlier) => earlier !== entry)];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, entries.slice(0, HISTORY_SIZE).join("\n"), { mode: 0o600 });
}
