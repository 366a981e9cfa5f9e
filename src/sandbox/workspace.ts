import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Settings } from "../config.ts";
import { UserError } from "../core/errors.ts";
import type { ThreadId } from "../core/place.ts";
import type { FileInfo, Workspace } from "../core/workspace.ts";

/** The thread's lasting folder on the host, made on first use. */
export async function openWorkspace(dataDir: string, thread: ThreadId): Promise<string> {
  const folder = resolve(dataDir, "workspaces", thread);
  await mkdir(folder, { recursive: true });
  return folder;
}

const NOT_HANDED_BACK = /(^|\/)(\.|(node_modules|__pycache__|venv|site-packages)\/)/;

export function createWorkspace({ DATA_DIR }: Pick<Settings, "DATA_DIR">): Workspace {
  async function inside(thread: ThreadId, path: string): Promise<string> {
    const root = await openWorkspace(DATA_DIR, thread);
    const parts = relative(root, resolve(root, path.replace(/^\/workspace\//, ""))).split(sep);
    if (parts[0] === "..") throw new UserError(`${path} is outside the workspace. Use a relative path.`);
    for (const depth of parts.keys()) {
      const stats = await lstat(join(root, ...parts.slice(0, depth + 1))).catch(() => undefined);
      if (stats?.isSymbolicLink()) throw new UserError(`${path} leads through a symbolic link. Use the file itself.`);
    }
    return join(root, ...parts);
  }

  async function infoOf(root: string, file: string): Promise<FileInfo> {
    const { size, mtimeMs } = await lstat(file);
    return { path: relative(root, file).replaceAll(sep, "/"), size, modified: mtimeMs };
  }

  const rootOf = (thread: ThreadId): string => resolve(DATA_DIR, "workspaces", thread);
  return {
    read: async (thread, path) => readFile(await inside(thread, path)),
    async write(thread, path, bytes) {
      const file = await inside(thread, path);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, bytes);
      return infoOf(rootOf(thread), file);
    },
    async list(thread) {
      const root = rootOf(thread);
      const entries = existsSync(root) ? await readdir(root, { recursive: true, withFileTypes: true }) : [];
      const files = entries
        .filter((entry) => entry.isFile())
        .map((entry) => infoOf(root, join(entry.parentPath, entry.name)));
      return (await Promise.all(files)).filter(({ path }) => !NOT_HANDED_BACK.test(path));
    },
    remove: (thread) => rm(rootOf(thread), { recursive: true, force: true }),
  };
}
