import type { Services } from "../ports/services.ts";
import type { FinishStep } from "../ports/step.ts";
import type { DriverEvent } from "../thread/events.ts";
import type { FileInfo } from "../thread/place.ts";
import { hasUnseenRequest, type ThreadState } from "../thread/state.ts";

/** Checks an answer and gives it, with the new files. A conversational run goes on while a request to the bot is unseen. */
export async function finish(services: Services, state: ThreadState, step: FinishStep): Promise<DriverEvent[]> {
  const { answer, outcome, reason, repairable, composed } = step;
  const events: DriverEvent[] = [];
  if (answer !== undefined) {
    const { text, problems, doubts } = await services.review(state, answer, step.rejected);
    if (repairable && problems.length + doubts.length > 0) return [{ type: "review", problems, doubts }];
    const files = await changedFiles(services, state);
    events.push({ type: "answer", text, composed, ...(files.length > 0 && { files }) });
  }
  const goesOn = !outcome || (outcome === "answered" && state.run?.traits.conversational && hasUnseenRequest(state));
  return goesOn ? events : [...events, { ...ending(state), outcome, reason }];
}

/** The start of the event that ends a run. Unless the run was a conversation, a request that had no reply gets its own. */
export function ending({ run }: ThreadState): { type: "finished"; requeue?: true } {
  return { type: "finished", requeue: !run?.traits.conversational && run?.interruptions.length ? true : undefined };
}

async function changedFiles({ workspace, log }: Services, { id, files }: ThreadState): Promise<FileInfo[]> {
  try {
    const all = await workspace.list(id);
    return all.filter(
      ({ path, size, modified }) => files.get(path)?.size !== size || files.get(path)?.modified !== modified,
    );
  } catch (err) {
    log.warn({ thread: id, err }, "cannot list the workspace, so the answer goes without its files");
    return [];
  }
}
