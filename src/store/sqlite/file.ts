import { statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../core/errors.ts";
import { refuseNewer } from "../migrations.ts";
import { connect } from "./connection.ts";

/** This is long enough to wait for the VACUUM of a purge in another process. */
export const BUSY_MS = 60_000;
const RESTORE = "Restore a backup, or move the file away to start with no history.";
const DAMAGED = `The database is damaged. ${RESTORE}`;
const ADVICE: Record<string, string> = {
  SQLITE_CORRUPT: DAMAGED,
  SQLITE_NOTADB: DAMAGED,
  SQLITE_FULL: "The disk is full. Free some space; what was stored before is safe.",
  ENOSPC: "The disk is full. Free some space.",
  SQLITE_IOERR: "The disk is full or failing. Check its free space and its health.",
  SQLITE_READONLY: "Check that DATA_DIR is a folder that I may write to.",
};

export function databaseIn(dataDir: string): string {
  return join(dataDir, "threadwright.sqlite");
}

/** Adds the file and the fix to a failure that an operator can mend. */
export function explained(error: unknown, file: string, otherwise?: string): unknown {
  const advice = ADVICE[codeOf(error)] ?? otherwise;
  if (!advice || error instanceof UserError) return error;
  return new UserError(`Cannot use ${file} (${messageOf(error)}). ${advice}`, { cause: error });
}

/** Refuses a file that must not be written to, without writing to it. */
export async function inspect(file: string): Promise<void> {
  // SQLite would take an emptied file for a new database. A file that another process is creating soon grows, so wait for that.
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) return;
  if (size === 0) await sleep(2000);
  if (statSync(file).size === 0) throw new UserError(`${file} is empty, so it is damaged. ${RESTORE}`);
  const { sql, close } = await connect(file, BUSY_MS);
  const [row] = await sql<{ user_version: number }>("PRAGMA user_version").finally(close);
  refuseNewer(row?.user_version ?? 0, "DATA_DIR");
}

/** Takes SQLite's lock on an empty file, which the system releases if the process dies. Returns a function that releases it. */
export async function takeLock(dataDir: string, name: string): Promise<() => Promise<void>> {
  const file = join(dataDir, "locks", encodeURIComponent(name));
  await mkdir(dirname(file), { recursive: true });
  const { sql, close } = await connect(file, 1000);
  try {
    await sql("PRAGMA journal_mode = MEMORY");
    await sql("BEGIN EXCLUSIVE");
    return close;
  } catch (error) {
    await close();
    if (codeOf(error) !== "SQLITE_BUSY") throw error;
    throw new UserError(
      name === "bot"
        ? `Another Threadwright is already running on the data in ${dataDir}. Stop it first, or set another DATA_DIR. Several processes need PostgreSQL (DATABASE_URL).`
        : "This thread is already open in another Threadwright. Close that one, or choose another with --thread.",
    );
  }
}

function codeOf(error: unknown): string {
  return (error as { code?: string }).code ?? "";
}
