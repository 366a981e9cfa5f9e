import type { Workspace } from "../../core/ports/workspace.ts";
import { MAX_FILE_BYTES } from "../../core/ports/workspace.ts";
import type { FileInfo, Place, ThreadId } from "../../core/thread/place.ts";
import { codeSpan } from "../../markdown/text.ts";
import type { FileData, Platform } from "../platform.ts";
import type { View } from "../views.ts";
import type { Content } from "./outbox.ts";
import { render } from "./render.ts";

/** The ways to post a view, best first. Each is tried only if the platform has refused those before it. */
export async function* waysToPost(
  view: View,
  { thread, platform, to }: { thread: ThreadId; platform: Platform; to: Place },
  { approvers, workspace }: { approvers: string[]; workspace: Workspace },
): AsyncGenerator<Content> {
  const names = view.kind === "approval" ? await Promise.all(approvers.map((id) => platform.nameOf(id, to))) : [];
  const { markdown, files } = render(view, names);
  const mention = view.kind === "approval" ? view.owner.id : view.kind === "message" ? view.asks?.id : undefined;
  const silent = !(mention || view.kind === "answer" || (view.kind === "notice" && view.loud));
  const content = { view, silent, mention, files };

  const made = ("files" in view && view.files) || [];
  if (made.length > 0 && platform.fileLimits) {
    const packed = await pack(workspace, thread, made, platform.fileLimits);
    yield { ...content, texts: platform.layout(markdown + notAttached(packed.left)), files: packed.files };
  }
  yield { ...content, texts: platform.layout(markdown + notAttached(made)) };
  if (view.kind === "draft") return;
  const asFile = { name: "reply.md", bytes: Buffer.from(markdown) };
  yield {
    ...content,
    texts: ["The platform refused this reply's text, so it is attached."],
    files: [asFile, ...(files ?? [])],
  };
}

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
  let bytesLeft = Math.min(bytes, MAX_FILE_BYTES);
  for (const file of wanted.toSorted((a, b) => a.size - b.size)) {
    const fits = files.length < count && file.size <= bytesLeft;
    // A file may have gone, or grown, since it was listed. Slack refuses an empty one.
    const data = fits ? await workspace.read(thread, file.path).catch(() => undefined) : undefined;
    if (data?.length && data.length <= bytesLeft) {
      files.push({ name: file.path.replaceAll("/", "_"), bytes: data });
      bytesLeft -= data.length;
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
