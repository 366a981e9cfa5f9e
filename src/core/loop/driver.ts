import type { Services } from "../ports/services.ts";
import type { Step } from "../ports/step.ts";
import type { Event } from "../thread/events.ts";
import type { ThreadId } from "../thread/place.ts";
import { openCall, type ThreadState } from "../thread/state.ts";
import { askModel } from "./ask-model.ts";
import { decide } from "./decide.ts";
import { finish } from "./finish.ts";
import { runTools } from "./run-tool.ts";

/** Performs every effect. One `drive` runs for a thread at a time; the queue sees to that. */
export class Driver {
  readonly #services: Services;
  readonly #effects = new Map<ThreadId, { isCancellable: boolean; run?: number; controller: AbortController }>();
  readonly #upSince = Date.now();
  #closing = false;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Takes steps until the thread has to wait, or another driver has taken it over. */
  async drive(thread: ThreadId): Promise<void> {
    const { journal, threads, log, pause, onStep } = this.#services;
    const state = await threads.current(thread);
    let seen = state.seq;

    const commit = async (events: Event[]): Promise<boolean> => {
      if (events.length === 0) return true;
      const written = await journal.commit(thread, [...this.#restartOf(state), ...events], seen);
      if (!written) return false;
      seen = written.at(-1)?.seq ?? seen;
      await threads.advance(thread, state, written);
      return true;
    };

    while (!this.#closing) {
      const step = decide(state, this.#services, Date.now());
      if (step.do === "wait") return journal.settle("work", thread, state.seq, step.until);
      if (await this.#isCalledOff(step, state)) continue;
      log.debug({ thread, run: state.run?.id }, `step: ${step.do}`);

      const controller = new AbortController();
      this.#effects.set(thread, { isCancellable: callsModel(step, state), run: state.run?.id, controller });
      try {
        const pauses = step.do === "model" || step.do === "tools";
        if (pauses) await pause?.(state, step);
        if (!(await commit(startsOf(step)))) return;
        this.#abortIfStopped(state);
        const [began, run] = [performance.now(), state.run?.id];
        const events = await this.#perform(step, state, controller.signal);
        if (this.#closing && controller.signal.aborted && step.do === "tools" && callsModel(step, state)) return;
        if (!(await commit(events))) return;
        onStep?.(step, events, performance.now() - began);
        const last = events.at(-1);
        if (last?.type === "run") log.info({ thread, run: state.run?.id, mode: last.mode }, "run started");
        if (last?.type === "finished") log.info({ thread, run, outcome: last.outcome }, "run ended");
        if (pauses) await pause?.(state, step, events);
        if (controller.signal.aborted) await threads.advance(thread, state, []);
      } finally {
        this.#effects.delete(thread);
      }
    }
  }

  /** Reads a busy thread's newest events, which is how `stop` and `clear` reach it in the middle of a step. */
  async check(thread: ThreadId): Promise<void> {
    if (this.#effects.has(thread)) this.#abortIfStopped(await this.#services.threads.current(thread));
  }

  /** Takes no further step. Running tools may finish, and model calls are cancelled, to be made again after a restart. */
  close(): void {
    this.#closing = true;
    for (const { isCancellable, controller } of this.#effects.values()) if (isCancellable) controller.abort();
  }

  async #perform(step: Exclude<Step, { do: "wait" }>, state: ThreadState, signal: AbortSignal): Promise<Event[]> {
    switch (step.do) {
      case "model":
        return askModel(this.#services, state, step, signal);
      case "tools":
        return runTools(this.#services, state, step.calls, signal);
      case "fetch":
        return this.#services.fetch(state, step.attachment, signal);
      case "erase":
        await this.#services.erase(state.id);
        return [{ type: "erased" }];
      case "record":
        return step.events;
      case "finish":
        return finish(this.#services, state, step);
    }
  }

  /** A request is checked when it arrives. A scheduled run has none, so its owner is checked each time. */
  async #isCalledOff(step: Step, state: ThreadState): Promise<boolean> {
    const [first] = step.do === "record" ? step.events : [];
    if (first?.type !== "run" || first.message !== undefined) return false;
    if (!(await this.#services.cancelIfOrphaned?.(state, first.owner))) return false;
    await this.#services.threads.advance(state.id, state, []);
    return true;
  }

  /** Marks the first write to a timed run since this process started, so that the downtime is not counted against it. */
  #restartOf({ run }: ThreadState): Event[] {
    const timed = run?.traits.budget?.includes("minutes");
    return run && timed && run.spent.clockedAt < this.#upSince ? [{ type: "restarted", upSince: this.#upSince }] : [];
  }

  #abortIfStopped(state: ThreadState): void {
    const effect = this.#effects.get(state.id);
    if (effect?.run !== undefined && (state.run?.id !== effect.run || state.run.stoppedBy)) effect.controller.abort();
  }
}

/** A tool that must not run twice starts only after its `started` event is on disk. */
function startsOf(step: Step): Event[] {
  if (step.do !== "tools") return [];
  return step.calls
    .filter(({ tool }) => tool.effect === "once")
    .map(({ call }) => ({ type: "started", callId: call.id }));
}

/** The next part of a long call waits on the model too, and is as safe to make again. */
function callsModel(step: Step, state: ThreadState): boolean {
  return step.do === "model" || (step.do === "tools" && step.calls.some(({ call }) => openCall(state, call.id)?.parts));
}
