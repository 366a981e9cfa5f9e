import { randomUUID } from "node:crypto";
import { UserError } from "../core/errors.ts";
import { modeOf } from "../core/thread/mode-fold.ts";
import { modes } from "../modes/index.ts";
import type { Settings } from "../settings/index.ts";
import { Session } from "./session.ts";

export interface AskOptions {
  mode: string;
  thread?: string;
  json?: boolean;
  yes?: boolean;
}

export async function ask(
  settings: Settings,
  question: string,
  { mode, thread, json, yes }: AskOptions,
): Promise<void> {
  if (!question.trim()) throw new UserError('The question is empty. Try: threadwright ask "What is 2^100?"');
  const known = modes.flatMap(({ names }) => names);
  if (!known.includes(mode))
    throw new UserError(`There is no mode "${mode}". Give --mode one of: ${known.join(", ")}.`);
  const name = thread ?? randomUUID();
  const session = await Session.open(settings, {
    thread: name,
    json,
    yes,
    approveAll: yes,
    unattended: yes || !process.stdin.isTTY,
  });
  const outcome = await session.attend(session.conversation.ask(question, mode));
  const { conversational, budget } = modeOf(modes, mode).traits;
  if (outcome && !conversational) session.screen.print(`To carry on: threadwright chat --thread ${name}`);
  // Research that pauses at its budget has still given its findings, so that is no failure.
  if (outcome && !(outcome === "paused" && budget)) process.exitCode = 1;
  await session.close();
}
