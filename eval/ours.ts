import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startApp } from "../src/app.ts";
import { OPEN_ACCESS } from "../src/chat/access.ts";
import { Conversation, localPlace } from "../src/chat/conversation.ts";
import { createTerminal } from "../src/chat/terminal/platform.ts";
import type { Settings } from "../src/config.ts";
import { UserError } from "../src/core/errors.ts";
import type { Event } from "../src/core/events.ts";
import type { Log } from "../src/core/ports.ts";
import { type Attempt, type Loop, MAX_STEPS } from "./loop.ts";

const ENDS = { answered: "answered", stopped: "called", limit: "limit", paused: "limit", failed: "unusable" } as const;
/** A display name, as in a chat. A role's name such as "user" changes what a small model does. */
const SENDER = "Sam";

/** The product itself, with its journal, prompt and corrections, started afresh for each task. */
export function ourLoop(settings: Settings, model: string, log: Log): Loop {
  return async ({ question, tool, endsAtCall }) => {
    const DATA_DIR = mkdtempSync(join(tmpdir(), "threadwright-eval-"));
    const stopRun = (): Promise<{ text: string }> => conversation.stop().then(() => ({ text: "" }));
    const app = await startApp({
      settings: { ...settings, DATA_DIR, MAX_STEPS, FALLBACK_MODEL: undefined },
      model,
      platforms: [createTerminal(undefined)],
      access: OPEN_ACCESS,
      serves: () => true,
      tools: () => [endsAtCall ? { ...tool, run: stopRun } : tool],
      log,
    });
    const conversation = new Conversation(app.desk, localPlace("eval"), SENDER);
    try {
      for await (const _event of conversation.ask(question, "ask"));
      return attemptOf((await app.desk.journal.read(conversation.thread)).map(({ event }) => event));
    } finally {
      await app.stop();
      rmSync(DATA_DIR, { recursive: true });
    }
  };
}

function attemptOf(events: Event[]): Attempt {
  const replies = events.filter((event) => event.type === "reply");
  const last = replies.at(-1);
  const { outcome = "failed", reason, seen } = events.findLast((event) => event.type === "finished") ?? {};
  // A model that is down says nothing about the loop.
  if (outcome === "failed" && (seen || !last?.problem)) throw new UserError(reason);
  return {
    end: ENDS[outcome],
    answer: last?.calls.length ? "" : (last?.text ?? ""),
    calls: replies.flatMap(({ calls }) => calls),
    replies,
  };
}
