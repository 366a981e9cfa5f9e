import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OPEN_ACCESS } from "../src/chat/intake/access.ts";
import { attachmentAt } from "../src/chat/terminal/attachments.ts";
import { Conversation, localPlace } from "../src/chat/terminal/conversation.ts";
import { createTerminal } from "../src/chat/terminal/platform.ts";
import { UserError } from "../src/core/errors.ts";
import type { Workspace } from "../src/core/ports/workspace.ts";
import type { Event } from "../src/core/thread/events.ts";
import { type AppOptions, startApp } from "../src/runtime/app.ts";
import { chooseSandbox } from "../src/sandbox/index.ts";

/** A display name, as in a chat. A role's name such as "user" changes what a small model does. */
const SENDER = "Sam";

export type Product = Pick<AppOptions, "settings" | "model" | "log" | "tools"> & { sandboxed?: boolean };

export interface Thread {
  conversation: Conversation;
  workspace: Workspace;
  /** Makes a request, approves whatever it asks to run in a sandbox, and gives the thread's events once it is over. */
  request(text: string, mode: string, files?: Record<string, Uint8Array>): Promise<Event[]>;
}

/** The product itself, with its journal, prompts and corrections, started afresh for one thread. */
export async function inNewThread<Result>(product: Product, use: (thread: Thread) => Promise<Result>): Promise<Result> {
  const DATA_DIR = mkdtempSync(join(tmpdir(), "threadwright-eval-"));
  const settings = { ...product.settings, DATA_DIR, DATABASE_URL: undefined, FALLBACK_MODEL: undefined };
  const { sandbox, advice = "" } = product.sandboxed ? await chooseSandbox(settings) : {};
  if (product.sandboxed && !sandbox?.isolated)
    throw new UserError(`This runs code unattended, so it needs a sandbox. ${advice}`);
  const app = await startApp({
    ...product,
    settings,
    sandbox,
    platforms: [createTerminal(undefined)],
    access: OPEN_ACCESS,
    serves: () => true,
  });
  const conversation = new Conversation(app.services, localPlace("eval"), SENDER);
  async function request(text: string, mode: string, files: Record<string, Uint8Array> = {}): Promise<Event[]> {
    const attachments = Object.entries(files).map(([name, bytes]) => {
      writeFileSync(join(DATA_DIR, name), bytes);
      return attachmentAt(join(DATA_DIR, name));
    });
    for await (const event of conversation.ask(text, mode, attachments)) {
      if (event.type === "approval") await conversation.decide(event.callId, event.sandboxed ? "approved" : "denied");
      if (event.type === "question") await conversation.reply("Use your own judgement.");
    }
    return (await app.services.journal.read(conversation.thread)).map(({ event }) => event);
  }
  try {
    return await use({ conversation, workspace: app.services.workspace, request });
  } finally {
    await app.stop();
    rmSync(DATA_DIR, { recursive: true });
  }
}

export function answerIn(events: Event[]): string {
  return events.findLast((event) => event.type === "answer")?.text ?? "";
}

export function tokensSpentIn(events: Event[]): number {
  return events.reduce(
    (sum, event) => sum + ("usage" in event && event.usage ? event.usage.input + event.usage.output : 0),
    0,
  );
}
