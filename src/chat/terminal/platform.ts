import { join } from "node:path";
import colors from "picocolors";
import { RESULT_ICONS } from "../delivery/phrases.ts";
import { previewOf, shorten } from "../delivery/render.ts";
import type { Platform, Post } from "../platform.ts";
import type { StepView, View } from "../views.ts";
import { readAttachment } from "./attachments.ts";
import { markdownFor } from "./render/index.ts";
import { printable, readable, type Screen } from "./screen.ts";

/** A terminal cannot edit what it has printed, so an edit prints only the parts that are new. */
export function createTerminal(screen: Screen | undefined, workspace = ""): Platform {
  const printed = new Set<string>();

  function draw({ view, tag }: Post): void {
    screen?.status(view.kind === "draft" ? view.text : "");
    for (const [key, text] of partsOf(view, tag)) {
      if (!printed.has(key)) screen?.print(text, view.kind === "answer" ? process.stdout : process.stderr);
      printed.add(key);
    }
    for (const { path } of ("files" in view && view.files) || [])
      screen?.print(`📎 ${printable(join(workspace, path))}`);
  }

  const nothing = async (): Promise<void> => {};
  return {
    name: "terminal",
    start: nothing,
    stop: nothing,
    layout: (markdown) => [markdown],
    async post(_to, post) {
      draw(post);
      return `terminal:${post.tag}`;
    },
    edit: async (_id, post) => draw(post),
    delete: async () => screen?.status(""),
    react: nothing,
    showWorking: nothing,
    download: readAttachment,
    nameOf: async (id) => id,
  };
}

type Part = [key: string, text: string];

function partsOf(view: View, tag: string): Part[] {
  switch (view.kind) {
    case "steps":
      return view.steps.flatMap((step) => stepParts(step, tag));
    // A draft is the spinner's text, and an approval request comes with its y/N prompt.
    case "draft":
    case "approval":
      return [];
    case "answer":
      return [[tag, markdownFor(process.stdout, view.text)]];
    case "message":
      return [[tag, markdownFor(process.stderr, `${view.asks ? "❓" : "💬"} ${view.text}`)]];
    case "notice":
      return view.files ? [] : [[tag, colors.yellow(readable(view.text) + (view.resumes ? " /resume goes on." : ""))]];
    case "panel":
      return view.printed ? [[`${tag}:${view.printed.version}`, readable(view.printed.text)]] : [];
  }
}

function stepParts({ id, thought, actions, cycle }: StepView, tag: string): Part[] {
  const parts: Part[] = cycle ? [[tag, colors.bold(`🔄 Cycle ${cycle}`)]] : [];
  if (thought) parts.push([`thought:${id}`, colors.magenta(`💭 ${readable(thought)}`)]);
  for (const { callId, tool, input, result } of actions) {
    parts.push([`action:${callId}`, `🔧 ${colors.cyan(printable(tool))} ${printable(shorten(input, 300, 8))}`]);
    // The next action waits for this result, so that each result is printed under its own action.
    if (!result) break;
    const paint = result.status === "ok" ? colors.dim : colors.red;
    const preview = indent(previewOf(readable(result.preview))).trimStart();
    parts.push([`result:${callId}`, paint(` ${RESULT_ICONS[result.status]} ${preview}`)]);
  }
  return parts;
}

export function indent(text: string): string {
  return text.replace(/^/gm, "   ");
}
