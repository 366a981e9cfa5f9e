import { listedIn, withLinkedList, withLinks } from "../../citations/links.ts";
import type { Workspace } from "../../core/ports/workspace.ts";
import { MAX_FILE_BYTES } from "../../core/ports/workspace.ts";
import type { FileInfo, Person, Place, ThreadId } from "../../core/thread/place.ts";
import { codeSpan, escapeMarkdown } from "../../markdown/text.ts";
import type { MakeDocument } from "../../reports/index.ts";
import type { FileData, Platform } from "../platform.ts";
import type { View } from "../views.ts";
import { asAttachment } from "./long-report.ts";
import type { Content } from "./outbox.ts";
import { buttonsOf } from "./reactables.ts";
import { render } from "./render.ts";
import { aroundTables, type DrawTable } from "./tables.ts";

/** Where no file can be attached, a command up to this length is shown for approval in several messages. */
const INLINE_COMMAND_CHARS = 10_000;
const NOT_SHOWN = "⚠️ The platform refused this reply, as text and as a file. `/agent export` has the whole thread.";

export interface Way extends Content {
  /** It only says that the reply could not be shown. */
  placeholder?: boolean;
}

interface Tools {
  approvers: string[];
  workspace: Workspace;
  makeDocument: MakeDocument;
  drawTable?: DrawTable;
}

/** The ways to post a view, best first. The caller gives `next` the reason why the way before failed. */
export async function* waysToPost(
  view: View,
  { thread, platform, to }: { thread: ThreadId; platform: Platform; to: Place },
  { approvers, workspace, makeDocument, drawTable }: Tools,
  withoutFiles?: string,
): AsyncGenerator<Way, undefined, string> {
  const names = view.kind === "approval" ? await Promise.all(approvers.map((id) => platform.nameOf(id, to))) : [];
  const { markdown, files = [] } = render(view, names);
  const mention = mentionIn(view)?.id;
  const silent = !(mention || view.kind === "answer" || (view.kind === "notice" && view.loud));
  const buttons = buttonsOf(view)?.buttons;
  // A terminal has no files to upload, and shows an address better than a link.
  const sources = platform.fileLimits ? listedIn(markdown) : [];
  const layout = (text: string): string[] =>
    platform.layout(sources.length > 0 ? withLinkedList(withLinks(text, sources), sources) : text);
  const way = (text: string, files?: FileData[]): Way => {
    const texts = layout(text);
    return { view, silent, mention, buttons, files, texts: texts.length > 0 ? texts : ["(This reply is empty.)"] };
  };

  const made = ("files" in view && view.files) || [];
  const limits = withoutFiles ? undefined : platform.fileLimits;
  const report = limits && (await asAttachment(view, thread, makeDocument));
  const room = report ? { bytes: limits.bytes - report.file.bytes.length, count: limits.count - 1 } : limits;
  const packed = room ? await pack(workspace, thread, made, room) : { files: [], left: made };
  const all = withoutFiles ? [] : [...files, ...(report ? [report.file] : []), ...packed.files];
  const text = (report?.opening ?? markdown) + notAttached(packed.left);
  const parts = view.kind === "answer" ? await aroundTables(text, sources, platform, limits && drawTable) : undefined;
  if (parts) {
    const extras: Way["extras"] = new Map();
    const texts: string[] = [];
    for (const { markdown, ...extra } of parts) extras.set(texts.push(...layout(markdown)) - 1, extra);
    yield { ...way(text, all), texts, extras };
  }
  const reason = all.length > 0 ? yield way(text, all) : withoutFiles;

  const inline = render(view, names, INLINE_COMMAND_CHARS);
  if (!inline.files) yield way(inline.markdown + notAttached(made, reason));
  if (view.kind === "draft") return;
  const asFile = { name: "reply.md", bytes: Buffer.from(markdown + notAttached(made)) };
  yield way("The platform refused this reply's text, so it is attached.", [asFile, ...files]);
  yield { ...way(NOT_SHOWN), placeholder: true };
}

function mentionIn(view: View): Person | undefined {
  if (view.kind === "approval") return view.owner;
  if (view.kind === "message") return view.asks;
  return view.kind === "notice" || view.kind === "panel" ? view.mention : undefined;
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
function notAttached(files: FileInfo[], reason = ""): string {
  if (files.length === 0) return "";
  const names = files.slice(0, NAMES_LISTED).map(({ path, size }) => `${codeSpan(path)} (${sizeOf(size)})`);
  const more = files.length > NAMES_LISTED ? ` and ${files.length - NAMES_LISTED} more` : "";
  const why = reason && `${escapeMarkdown(reason)} `;
  return `\n\n📎 In the workspace, but not attached: ${names.join(", ")}${more}. ${why}Mention me with \`/files PATH\` to fetch one.`;
}
