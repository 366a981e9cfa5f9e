import { existsSync, readdirSync } from "node:fs";
import { cp, lstat, mkdir, rename, rm } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { messageOf, UserError } from "../../core/errors.ts";
import type { Settings } from "../../settings/index.ts";
import { copyStore } from "../../store/copy.ts";
import { withStored } from "../../store/index.ts";
import { databaseIn } from "../../store/sqlite/file.ts";
import { openSqlite } from "../../store/sqlite/index.ts";

/** Makes `folder` a DATA_DIR that holds a copy of everything. The bot may be running. */
export async function backup(settings: Settings, folder: string): Promise<void> {
  const workspaces = resolve(settings.DATA_DIR, "workspaces");
  if ((resolve(folder) + sep).startsWith(workspaces + sep))
    throw new UserError("A backup cannot go inside the workspaces that it copies. Choose another folder.");
  if (existsSync(folder) && readdirSync(folder).length > 0)
    throw new UserError(`${folder} is not empty. Choose a new or empty folder.`);

  await withStored(settings, async (store) => {
    // The database is moved into place last, so a backup that has one is complete.
    const unfinished = join(folder, "unfinished");
    try {
      await mkdir(unfinished, { recursive: true, mode: 0o700 });
      if (settings.DATABASE_URL) {
        const copy = await openSqlite(unfinished);
        await copyStore(store, copy).finally(copy.close);
      } else await store.sql("VACUUM INTO ?1", databaseIn(unfinished));
      if (existsSync(workspaces))
        await cp(workspaces, join(folder, "workspaces"), { ...COPY, preserveTimestamps: true, filter: canCopy });
      await rename(databaseIn(unfinished), databaseIn(folder));
      await rm(unfinished, { recursive: true });
    } catch (error) {
      throw new UserError(`The backup failed: ${messageOf(error)}\n${folder} is incomplete. Delete it and try again.`);
    }
  });
  process.stdout.write(`Backed up to ${folder}. To restore, stop the bot and put that folder in DATA_DIR's place.\n`);
}

/** A link that a command made may point anywhere, so it is copied as a link. */
const COPY = { recursive: true, verbatimSymlinks: true };

/** Commands can leave pipes and sockets, and delete files while they are being listed. */
async function canCopy(path: string): Promise<boolean> {
  const found = await lstat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  return Boolean(found && !found.isFIFO() && !found.isSocket());
}
