// Keeps a remote machine's folder and the host's workspace alike. Packages, caches and dotfiles stay where they are.
import type { Sandbox as Machine } from "e2b";
import { UserError } from "../core/errors.ts";
import { MAX_FILE_BYTES, type Workspace } from "../core/ports/workspace.ts";
import type { FileInfo, ThreadId } from "../core/thread/place.ts";
import { MAX_LISTED, PACKAGE_FOLDERS } from "./workspace.ts";

/** Within the home folder, which is where E2B takes a relative path to start. */
export const REMOTE_FOLDER = "workspace";

const ENTER = `mkdir -p ~/${REMOTE_FOLDER} && cd ~/${REMOTE_FOLDER}`;
const SKIPPED = [".*", ...PACKAGE_FOLDERS].map((name) => `-name '${name}'`).join(" -o ");
const LIST = `${ENTER} && find . -mindepth 1 \\( ${SKIPPED} \\) -prune -o -type f -printf '%s %C@ %P\\0' | head -zn ${MAX_LISTED}`;

/** `push` comes before a command and `pull` after it. Each says which files it had to leave. */
export interface Mirror {
  push(): Promise<string[]>;
  pull(): Promise<string[]>;
  measure(): Promise<number>;
}

type Listing = Map<string, FileInfo>;

const byPath = (files: FileInfo[]): Listing => new Map(files.map((file) => [file.path, file]));

/** Removes what has gone and copies what has changed. A file that is refused does not hold up the others. */
async function apply(
  [before, after]: [Listing, Listing],
  remove: (path: string) => Promise<void>,
  copy: (file: FileInfo) => Promise<void>,
): Promise<string[]> {
  const problems: string[] = [];
  function note(error: unknown): void {
    if (!(error instanceof UserError)) throw error;
    problems.push(`Not copied to or from E2B: ${error.message}`);
  }
  // A listing that was cut short does not show that a file has gone.
  if (after.size >= MAX_LISTED) note(new UserError(`files beyond the first ${MAX_LISTED}.`));
  else for (const path of before.keys()) if (!after.has(path)) await remove(path).catch(note);
  for (const file of after.values()) {
    const old = before.get(file.path);
    if (old?.size === file.size && old.modified === file.modified) continue;
    if (file.size > MAX_FILE_BYTES) note(new UserError(`${file.path} is over ${MAX_FILE_BYTES / 2 ** 20} MB.`));
    else await copy(file).catch(note);
  }
  return problems;
}

export function createMirror({ commands, files }: Machine, workspace: Workspace, thread: ThreadId): Mirror {
  let onHost: Listing = new Map();
  let onMachine: Listing = new Map();
  let measured = 0;
  const remote = (path: string): string => `${REMOTE_FOLDER}/${path}`;

  async function listRemote(): Promise<Listing> {
    const rows = [...(await commands.run(LIST)).stdout.matchAll(/(\d+) ([\d.]+) ([^\0]+)\0/g)];
    return byPath(
      rows.map(([, size, time, path = ""]) => ({ path, size: Number(size), modified: Number(time) * 1000 })),
    );
  }

  async function upload({ path }: FileInfo): Promise<void> {
    await files.write(remote(path), new Blob([new Uint8Array(await workspace.read(thread, path))]));
  }

  async function save({ path }: FileInfo): Promise<void> {
    const chunks: Uint8Array[] = [];
    let size = 0;
    // The file may have grown since it was listed.
    for await (const chunk of await files.read(remote(path), { format: "stream" })) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_FILE_BYTES) break;
    }
    const saved = await workspace.write(thread, path, Buffer.concat(chunks));
    onHost.set(saved.path, saved);
  }

  return {
    async push() {
      const now = byPath(await workspace.list(thread));
      const problems = await apply([onHost, now], (path) => files.remove(remote(path)), upload);
      [onHost, onMachine] = [now, await listRemote()];
      return problems;
    },
    async pull() {
      async function remove(path: string): Promise<void> {
        if (onHost.delete(path)) await workspace.removeFile(thread, path);
      }
      return apply([onMachine, await listRemote()], remove, save);
    },
    async measure() {
      // One failed measurement is no reason to end a command, and the host keeps the quota for what is copied back.
      const result = await commands.run(`${ENTER} && du -sk . 2>/dev/null | cut -f1`).catch(() => undefined);
      const kilobytes = /(\d+)\s*$/.exec(result?.stdout ?? "")?.[1];
      if (kilobytes) measured = Number(kilobytes) * 1024;
      return measured;
    },
  };
}
