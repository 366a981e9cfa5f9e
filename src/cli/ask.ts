import { randomUUID } from "node:crypto";
import type { Settings } from "../config.ts";
import { UserError } from "../core/errors.ts";
import type { Mode } from "../core/events.ts";
import { Session } from "./session.ts";

export interface AskOptions {
  mode: Mode;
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
  const session = await Session.open(settings, { thread: thread ?? randomUUID(), json, yes, approveAll: yes });
  if (!(await session.attend(session.conversation.ask(question, mode)))) process.exitCode = 1;
  await session.close();
}
