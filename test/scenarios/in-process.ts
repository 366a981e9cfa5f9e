// The whole agent inside the test's process, for scenes where the platform does not matter.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";
import { OPEN_ACCESS } from "../../src/chat/intake/access.ts";
import { handleMessage } from "../../src/chat/intake/messages.ts";
import type { Platform, Post } from "../../src/chat/platform.ts";
import { Conversation, localPlace } from "../../src/chat/terminal/conversation.ts";
import { createTerminal } from "../../src/chat/terminal/platform.ts";
import { defineTool } from "../../src/core/ports/tool.ts";
import { startApp } from "../../src/runtime/app.ts";
import { createLog } from "../../src/runtime/log.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { type Reply, startModel, type Turn } from "../stand-ins/model.ts";
import type { WorldOptions } from "./world.ts";

export const lookUp = (page: string, text = ""): Reply => ({ text, calls: [["look_up", { page }]] });
export const isSummary = ({ latest }: Turn) => latest.startsWith("Summary so far:");
export const prose = (length: number) => "the tide comes in and goes out. ".repeat(length / 32 + 1).slice(0, length);

/** The agent has one more tool, `look_up`, which gives the text that the test put in `pages`. */
export async function startAgent(options: WorldOptions = {}) {
  const model = await startModel(options.model);
  const folder = mkdtempSync(join(tmpdir(), "threadwright-"));
  const pages: Record<string, string> = {};
  const lookedUp: string[] = [];
  /** Every post and edit, in order. */
  const posts: Post[] = [];

  const tool = defineTool({
    name: "look_up",
    description: "Read a page.",
    schema: z.object({ page: z.string() }),
    effect: "none",
    async run({ page }) {
      lookedUp.push(page);
      return { text: pages[page] ?? `All about ${page}.` };
    },
  });
  const platform: Platform = {
    ...createTerminal(undefined),
    post: async (_to, post) => `terminal:${posts.push(structuredClone(post))}`,
    edit: async (_id, post) => void posts.push(structuredClone(post)),
  };
  function start(env: Record<string, string>) {
    // With no engine set, a search would leave this machine.
    const base = {
      DATA_DIR: folder,
      MODEL_RETRIES: "0",
      SEARXNG_URL: model.url,
      ...model.env[options.provider ?? "ollama"],
    };
    const settings = parseSettings(base, options.env ?? {}, env);
    return startApp({
      settings,
      model: settings.MODEL as string,
      platforms: [platform],
      access: OPEN_ACCESS,
      serves: () => true,
      tools: (builtIn) => [...builtIn, tool],
      log: createLog("silent"),
    });
  }
  let app = await start({});
  onTestFinished(async () => {
    await app.stop();
    model.close();
    rmSync(folder, { recursive: true, force: true });
    expect(model.violations).toEqual([]);
  });

  /** Types a line and waits until all is shown. `text` is the answer, the failure or the command's reply. */
  async function send(line: string, thread = "main") {
    const conversation = new Conversation(app.services, localPlace(thread), "Ana");
    const outcome = { text: "", file: "" };
    const events = conversation.say(line, ({ text, files = [] }) => {
      Object.assign(outcome, { text, file: files.map(({ bytes }) => Buffer.from(bytes).toString()).join("") });
    });
    for await (const event of events) {
      if (event.type === "answer") outcome.text = event.text;
      if (event.type === "error") outcome.text = `Failed: ${event.message}`;
    }
    await app.delivered(conversation.thread);
    return outcome;
  }

  return {
    model,
    folder,
    pages,
    lookedUp,
    posts,
    send,
    say: async (line: string, thread?: string) => (await send(line, thread)).text,
    /** Types a line without waiting for the run to end. Gives a command's reply. */
    async interject(text: string) {
      let reply = "";
      await handleMessage(app.services, {
        id: crypto.randomUUID(),
        place: localPlace("main"),
        author: { id: "local", name: "Ana", roles: [] },
        text,
        toBot: true,
        earlier: async () => [],
        respond: async ({ text }) => {
          reply = text;
        },
      });
      return reply;
    },
    notices: () => posts.flatMap(({ view }) => (view.kind === "notice" ? view.text : [])).join("\n"),
    /** The model gives these replies in turn and repeats the last. Summaries are asked of `summarise`. */
    replies(lines: (string | Reply | ((turn: Turn) => Reply | Promise<Reply>))[], summarise = keepFindings) {
      let next = 0;
      model.script = (turn) => {
        if (isSummary(turn)) return summarise(turn);
        const line = lines[Math.min(next++, lines.length - 1)] as (typeof lines)[number];
        return typeof line === "function" ? line(turn) : typeof line === "string" ? { text: line } : line;
      };
    },
    async restart(env: Record<string, string> = {}) {
      await app.stop();
      app = await start(env);
    },
  };
}

export const findingsIn = (text: string) => [...new Set(text.match(/FINDING-\d+/g))];

/** A summary that knows only what it was shown. */
function keepFindings({ latest }: Turn): Reply | Promise<Reply> {
  return { text: `Known: ${findingsIn(latest).join(" ")}` };
}
