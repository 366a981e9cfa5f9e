import { messageOf } from "../../core/errors.ts";
import type { ApprovalRequest } from "../../core/thread/events.ts";

/** Of watches, and of reminders, in one thread. */
export const MOST_SCHEDULES = 20;

/** What recurs or spends a budget is put to the asker first, so that a page cannot set it up. */
export function confirmation(question: string): ApprovalRequest {
  return { command: question, language: "text", sandboxed: true, network: "guarded", confirms: true };
}

/** What is wrong with a schedule, as a tool's refusal. */
export function problemWith(read: () => unknown): string | undefined {
  try {
    return void read();
  } catch (error) {
    return messageOf(error);
  }
}
