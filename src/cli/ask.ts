import { randomUUID } from "node:crypto";
import { LIMITS } from "../chat/intake/messages.ts";
import { attachmentAt } from "../chat/terminal/attachments.ts";
import { UserError } from "../core/errors.ts";
import { modeOf } from "../core/thread/mode-fold.ts";
import { modes } from "../modes/index.ts";
import type { Settings } from "../settings/index.ts";
import { Session } from "./session.ts";

export interface AskOptions {
  mode: string;
  thread?: string;
  /** The paths of the files to attach. */
  file?: string[];
  json?: boolean;
  yes?: boolean;
}

export async function ask(
  settings: Settings,
  question: string,
  { mode, thread, file = [], json, yes }: AskOptions,
): Promise<void> {
  if (!question.trim()) throw new UserError('The question is empty. Try: threadwright ask "What is 2^100?"');
  const known = modes.flatMap(({ names }) => names);
  if (!known.includes(mode))
    throw new UserError(`There is no mode "${mode}". Give --mode one of: ${known.join(", ")}.`);
  if (file.length > LIMITS.attachments)
    throw new UserError(
      `A question may have ${LIMITS.attachments} files. Send the others later, with the same --thread.`,
    );
  const attachments = file.map(attachmentAt);
  const name = thread ?? randomUUID();
  const session = await Session.open(settings, {
    thread: name,
    json,
    yes,
    approveAll: yes,
    unattended: yes || !process.stdin.isTTY,
  });
  const outcome = await session.attend(session.conversation.ask(question, mode, attachments));
  const { conversational, budget } = modeOf(modes, mode).traits;
  if (outcome && !conversational) session.screen.print(`To carry on: threadwright chat --thread ${name}`);
  // Research that pauses at its budget has still given its findings, so that is no failure.
  if (outcome && !(outcome === "paused" && budget)) process.exitCode = 1;
  await session.close();
}
