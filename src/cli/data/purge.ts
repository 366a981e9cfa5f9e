import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { UserError } from "../../core/errors.ts";
import type { Settings } from "../../settings/index.ts";
import { withStored } from "../../store/index.ts";
import { chooseThreads, purgeThreads } from "../../store/purge.ts";

const DAY_MS = 86_400_000;

export interface PurgeOptions {
  thread?: string;
  /** This may be the text that was typed. */
  olderThanDays?: number | string;
  person?: string;
  yes?: boolean;
}

/** Lists the threads that meet every option given, asks, and deletes them for good. The bot may be running. */
export async function purge(settings: Settings, { thread, olderThanDays, person, yes }: PurgeOptions): Promise<void> {
  const given = [thread, olderThanDays, person].filter((option) => option !== undefined);
  // An empty option, as from an unset shell variable, must not widen the choice.
  if (given.length === 0 || given.some((option) => !String(option).trim()))
    throw new UserError("Say which threads: --thread ID, --older-than-days DAYS or --person ID.");
  if (!/^\d{1,6}(\.\d+)?$/.test(String(olderThanDays ?? 0)))
    throw new UserError("--older-than-days takes a number of days, such as 90.");
  const before = olderThanDays === undefined ? undefined : Math.round(Date.now() - Number(olderThanDays) * DAY_MS);
  const say = (line: string): void => void process.stdout.write(`${line}\n`);

  await withStored(settings, async (store) => {
    const chosen = await chooseThreads(store, { thread, before, person });
    if (chosen.length === 0 && thread && given.length === 1)
      throw new UserError(`There is no thread ${thread}. \`purge --older-than-days 0\` lists every id before it asks.`);
    if (chosen.length === 0) return say("No thread matches.");
    for (const one of chosen)
      say(`${one.thread}  ${one.events} events, the last at ${new Date(one.last).toISOString()}`);
    const count = chosen.length === 1 ? "1 thread" : `${chosen.length} threads`;
    if (!yes && !(await agrees(`Delete ${count}, with notes, sources, files and library items, for good?`)))
      return say("Nothing was deleted.");
    const threads = chosen.map((one) => one.thread);
    await purgeThreads(store, threads, (id) => deleteFiles(settings.DATA_DIR, id));
    say(`Deleted ${count}.`);
  });
}

async function deleteFiles(dataDir: string, thread: string): Promise<void> {
  await rm(resolve(dataDir, "workspaces", thread), { recursive: true, force: true });
  // The lines that the up arrow recalls are not kept by thread.
  if (thread.startsWith("terminal-")) await rm(resolve(dataDir, "line-history"), { force: true });
}

async function agrees(message: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw new UserError("Nothing was deleted. Add --yes to delete these without being asked.");
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message, initialValue: false })) === true;
}
