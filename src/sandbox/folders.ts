// Walking folders that a command may be rearranging at the same moment.
import { constants, type Stats } from "node:fs";
import { lstat, open, readdir } from "node:fs/promises";
import { join } from "node:path";

const MAX_DEPTH = 64;
/** Even an empty file counts for this much, so the quota also bounds the number of files. */
const LEAST_BYTES = 4096;

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/**
 * Fails if `path` is a symlink. On Linux, `use` gets a name for the opened folder itself, which stays true if a
 * symlink takes the folder's place. Elsewhere, `exclusively` keeps a confined command from running meanwhile.
 */
export async function inFolder<T>(path: string, use: (pinned: string) => Promise<T>): Promise<T> {
  if ((await lstat(path)).isSymbolicLink()) throw Object.assign(new Error("symbolic link"), { code: "ELOOP" });
  if (process.platform !== "linux") return use(path);
  const handle = await open(path, constants.O_DIRECTORY | constants.O_NOFOLLOW);
  return use(`/proc/self/fd/${handle.fd}`).finally(() => handle.close());
}

const turns = new Map<string, Promise<unknown>>();

/** Runs `use` after every earlier use of the folder has ended. Containers and the bot take turns at a workspace this way. */
export function exclusively<T>(folder: string, use: () => Promise<T>): Promise<T> {
  const result = (turns.get(folder) ?? Promise.resolve()).then(use);
  const turn: Promise<unknown> = Promise.allSettled([result]).then(
    () => turns.get(folder) === turn && turns.delete(folder),
  );
  turns.set(folder, turn);
  return result;
}

/** Visits entries by name, and enters the folders for which `visit` says true. False if a part could not be read. */
export async function walk(folder: string, visit: (path: string[], stats: Stats) => boolean): Promise<boolean> {
  let complete = true;
  function skip(error: unknown): undefined {
    complete &&= ["ENOENT", "ENOTDIR", "ELOOP"].includes(codeOf(error) ?? "");
  }
  async function enter(pinned: string, above: string[]): Promise<void> {
    if (above.length > MAX_DEPTH) throw new Error("too deep");
    // As bytes, because a name need not be valid UTF-8.
    const names = (await readdir(pinned, "buffer")).sort(Buffer.compare);
    const prefix = Buffer.from(`${pinned}/`);
    while (names.length > 0) {
      const batch = names.splice(0, 256);
      const found = await Promise.all(batch.map((name) => lstat(Buffer.concat([prefix, name])).catch(skip)));
      for (const [index, stats] of found.entries()) {
        const name = String(batch[index]);
        if (!stats || !visit([...above, name], stats) || !stats.isDirectory()) continue;
        if (name.includes("\uFFFD")) complete = false;
        await inFolder(join(pinned, name), (inner) => enter(inner, [...above, name])).catch(skip);
      }
    }
  }
  await enter(folder, []).catch(skip);
  return complete;
}

export const footprint = (size: number): number => Math.max(size, LEAST_BYTES);

/** Infinity when a part cannot be measured, so that an unreadable folder is no way round the quota. */
export async function bytesUsed(folder: string): Promise<number> {
  let total = 0;
  const complete = await walk(folder, (_, { size }) => {
    total += footprint(size);
    return true;
  });
  return complete ? total : Infinity;
}
