import { mkdir } from "node:fs/promises";
import { resolve } from "node:path";
import type { ThreadId } from "../core/place.ts";

/** The thread's lasting folder on the host, made on first use. */
export async function openWorkspace(dataDir: string, thread: ThreadId): Promise<string> {
  const folder = resolve(dataDir, "workspaces", thread);
  await mkdir(folder, { recursive: true });
  return folder;
}
