import { posix } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { DriverEvent } from "../core/events.ts";
import type { Attachment } from "../core/place.ts";
import type { Records } from "../core/ports.ts";
import type { ThreadState } from "../core/state.ts";
import { type FileInfo, MAX_FILE_BYTES, type Workspace } from "../core/workspace.ts";
import type { Isolate } from "../isolate/index.ts";
import type { Platform } from "./platform.ts";
import { sizeOf } from "./uploads.ts";

interface Parts {
  platforms: Platform[];
  records: Records;
  workspace: Workspace;
  isolate: Isolate;
}

/** Saves an attachment in the workspace, and tells the model of it. A failure is told to both it and the thread. */
export async function fetchAttachment(
  parts: Parts,
  state: ThreadState,
  attachment: Attachment,
  signal: AbortSignal,
): Promise<DriverEvent[]> {
  let file: FileInfo | undefined;
  try {
    if (attachment.size > MAX_FILE_BYTES)
      throw new Error(
        `It is ${sizeOf(attachment.size)}, and the limit is ${sizeOf(MAX_FILE_BYTES)}. Send a part of it.`,
      );
    const bytes = await parts.platforms
      .find(({ name }) => name === state.place?.platform)
      ?.download?.(attachment, signal);
    if (!bytes) throw new Error("Files cannot be fetched from here.");
    file = await parts.workspace.write(state.id, freeName(attachment.name, state), bytes);
    return [
      { type: "attached", file },
      { type: "offered", group: "files" },
      { type: "note", text: `[Attached: ${file.path}]` },
    ];
  } catch (error) {
    if (signal.aborted) return [];
    const problem = `${file ? `I saved ${file.path}, but cannot read it.` : `I could not take ${attachment.name}.`} ${messageOf(error)}`;
    return [
      { type: "attached", file, problem },
      { type: "note", text: `[${problem}]` },
    ];
  }
}

/** A plain file name that no earlier attachment or handed-back file has. */
function freeName(given: string, { files }: ThreadState): string {
  const { name, ext } = posix.parse(
    given
      .normalize()
      .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_")
      .replace(/^[.-]+/, ""),
  );
  for (let copy = 1; ; copy++) {
    const path = `${[...name].slice(0, 60).join("") || "file"}${copy > 1 ? `-${copy}` : ""}${ext.slice(0, 12)}`;
    if (!files.has(path)) return path;
  }
}
