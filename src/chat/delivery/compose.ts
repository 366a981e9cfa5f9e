import type { Workspace } from "../../core/ports/workspace.ts";
import type { Place, ThreadId } from "../../core/thread/place.ts";
import type { Platform } from "../platform.ts";
import type { View } from "../views.ts";
import type { Content } from "./outbox.ts";
import { render } from "./render.ts";
import { notAttached, pack } from "./uploads.ts";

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
