import { type FileInfo, MAX_FILE_BYTES, type Workspace } from "../../core/ports/workspace.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { codeSpan } from "../../markdown/text.ts";
import type { FileData, Platform } from "../platform.ts";

const NAMES_LISTED = 10;

export function sizeOf(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}

/** As many of the files as one message can carry, the smallest first, and the rest. */
export async function pack(
  workspace: Workspace,
  thread: ThreadId,
  wanted: FileInfo[],
  { bytes, count }: NonNullable<Platform["fileLimits"]>,
): Promise<{ files: FileData[]; left: FileInfo[] }> {
  const files: FileData[] = [];
  const left: FileInfo[] = [];
  let room = Math.min(bytes, MAX_FILE_BYTES);
  for (const file of wanted.toSorted((a, b) => a.size - b.size)) {
    const fits = files.length < count && file.size <= room;
    // A file may have gone, or grown, since it was listed. Slack refuses an empty one.
    const data = fits ? await workspace.read(thread, file.path).catch(() => undefined) : undefined;
    if (data?.length && data.length <= room) {
      files.push({ name: file.path.replaceAll("/", "_"), bytes: data });
      room -= data.length;
    } else left.push(file);
  }
  return { files, left };
}

/** Names the files that a reply does not carry. */
export function notAttached(files: FileInfo[]): string {
  if (files.length === 0) return "";
  const names = files.slice(0, NAMES_LISTED).map(({ path, size }) => `${codeSpan(path)} (${sizeOf(size)})`);
  const more = files.length > NAMES_LISTED ? ` and ${files.length - NAMES_LISTED} more` : "";
  return `\n\n📎 In the workspace, but not attached: ${names.join(", ")}${more}. Mention me with \`/files PATH\` to fetch one.`;
}
