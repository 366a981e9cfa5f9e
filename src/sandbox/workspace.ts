import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { lstat, mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { UserError } from "../core/errors.ts";
import { joinBytes } from "../core/pace.ts";
import { MAX_FILE_BYTES, type Workspace } from "../core/ports/workspace.ts";
import type { FileInfo, ThreadId } from "../core/thread/place.ts";
import type { Settings } from "../settings/index.ts";
import { bytesUsed, codeOf, exclusively, footprint, inFolder, walk } from "./folders.ts";

export const MAX_LISTED = 2000;
export const PACKAGE_FOLDERS = ["node_modules", "__pycache__", "venv", "site-packages"];

const PROBLEMS: Record<string, string> = {
  ENOENT: "does not exist in the workspace.",
  ELOOP: "leads through a symbolic link. Use the file itself.",
  ENOTDIR: "treats a file as a folder. Use another path.",
  EACCES: "is locked by its permissions. Change them with chmod.",
  ENAMETOOLONG: "is too long a name. Use a shorter one.",
  ENXIO: "is not a regular file.",
};

const folderOf = (dataDir: string, thread: ThreadId): string => resolve(dataDir, "workspaces", thread);

/** The thread's lasting folder on the host, made on first use. */
export async function openWorkspace(dataDir: string, thread: ThreadId): Promise<string> {
  await mkdir(folderOf(dataDir, thread), { recursive: true });
  return folderOf(dataDir, thread);
}

function partsOf(root: string, path: string): string[] {
  const inner = relative(root, resolve(root, path.replace(/^\/workspace\//, "")));
  const parts = inner.split(sep);
  if (parts[0] === ".." || isAbsolute(inner)) {
    throw new UserError(`${path} is outside the workspace. Use a relative path.`);
  }
  if (!inner || inner.includes("\0") || parts.length > 32) throw new UserError(`"${path}" is not a usable file name.`);
  return parts;
}

/** Reaches the file one pinned folder at a time. `use` must not follow a symlink in the last part. */
async function atFile<T>(root: string, path: string, make: boolean, use: (file: string) => Promise<T>): Promise<T> {
  async function descend(folder: string, [name = "", ...rest]: string[]): Promise<T> {
    const next = join(folder, name);
    const stats = await lstat(next).catch(() => undefined);
    if (stats?.isSymbolicLink()) throw new UserError(`${path} ${PROBLEMS.ELOOP}`);
    if (rest.length === 0 && stats?.isDirectory()) throw new UserError(`${path} is a folder. Name a file.`);
    if (rest.length === 0) return use(next);
    if (make && !stats) await mkdir(next, { recursive: true });
    return inFolder(next, (pinned) => descend(pinned, rest));
  }
  return exclusively(root, () => descend(root, partsOf(root, path))).catch((error) => {
    const problem = PROBLEMS[codeOf(error) ?? ""];
    throw problem ? new UserError(`${path} ${problem}`) : error;
  });
}

function checkSize(path: string, size: number): void {
  if (size > MAX_FILE_BYTES) throw new UserError(`${path} is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MB a file.`);
}

export function createWorkspace(settings: Pick<Settings, "DATA_DIR" | "WORKSPACE_MB">): Workspace {
  const { DATA_DIR, WORKSPACE_MB } = settings;
  return {
    read: (thread, path) =>
      atFile(folderOf(DATA_DIR, thread), path, false, async (file) => {
        // Without O_NONBLOCK, opening a FIFO waits for ever.
        const handle = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
        try {
          const stats = await handle.stat();
          if (!stats.isFile()) throw new UserError(`${path} ${PROBLEMS.ENXIO}`);
          checkSize(path, stats.size);
          return await joinBytes(
            await handle.createReadStream({ end: MAX_FILE_BYTES - 1, autoClose: false }).toArray(),
          );
        } finally {
          await handle.close();
        }
      }),
    async write(thread, path, bytes) {
      checkSize(path, bytes.length);
      const root = await openWorkspace(DATA_DIR, thread);
      return atFile(root, path, true, async (file) => {
        const old = await lstat(file).catch(() => undefined);
        const growth = footprint(bytes.length) - (old ? footprint(old.size) : 0);
        if (growth > 0 && (await bytesUsed(root)) + growth > WORKSPACE_MB * 2 ** 20) {
          throw new UserError(`${path} does not fit in the workspace's ${WORKSPACE_MB} MB. Delete some files first.`);
        }
        // A rename follows no symlink, and a failed write leaves the old file whole.
        const draft = join(file, "..", `.${randomUUID()}`);
        try {
          await writeFile(draft, bytes, { flag: "wx", mode: old && old.mode & 0o777 });
          const { size, mtimeMs } = await lstat(draft);
          await rename(draft, file);
          return { path: partsOf(root, path).join("/"), size, modified: mtimeMs };
        } finally {
          await rm(draft, { force: true });
        }
      });
    },
    async list(thread) {
      const files: FileInfo[] = [];
      const root = folderOf(DATA_DIR, thread);
      await exclusively(root, () =>
        walk(root, (path, stats) => {
          const name = path.at(-1) ?? "";
          if (name.startsWith(".") || PACKAGE_FOLDERS.includes(name) || files.length >= MAX_LISTED) return false;
          if (stats.isFile()) files.push({ path: path.join("/"), size: stats.size, modified: stats.mtimeMs });
          return true;
        }),
      );
      return files;
    },
    removeFile: (thread, path) => atFile(folderOf(DATA_DIR, thread), path, false, (file) => rm(file, { force: true })),
    remove: (thread) => rm(folderOf(DATA_DIR, thread), { recursive: true, force: true }),
  };
}
