// The real driver on a journal in memory, with a scripted model and scripted tools.
import { Driver } from "../../../src/core/loop/driver.ts";
import type { ModelRequest } from "../../../src/core/ports/model.ts";
import type { Services } from "../../../src/core/ports/services.ts";
import type { ModelStep } from "../../../src/core/ports/step.ts";
import type { Entry, Event } from "../../../src/core/thread/events.ts";
import { threadFold } from "../../../src/core/thread/fold.ts";
import { FoldCache } from "../../../src/core/thread/fold-cache.ts";
import type { RunningState } from "../../../src/core/thread/state.ts";
import { type Line, replyOf, rulesOf, type Setup } from "../journal.ts";

const THREAD = "thread";

export type Script = (step: ModelStep, state: RunningState, signal: AbortSignal) => Line | Promise<Line>;

/** The model gives these replies in turn, and repeats the last. */
export function inTurn(...lines: (Line | Script)[]): Script {
  return (...asked) => {
    const line = lines.length > 1 ? lines.shift() : lines[0];
    return typeof line === "function" ? line(...asked) : line;
  };
}

/** `afterCommit` is awaited each time that a driver's events are on the journal, before the driver goes on. */
export function inMemory(script: Script, setup: Setup & { afterCommit?(events: Event[]): unknown } = {}) {
  const entries: (Entry & { byDriver: boolean })[] = [];
  const records = new Map();
  const requests: ModelRequest[] = [];

  function write(events: Event[], byDriver: boolean) {
    const added = events.map((event, at) => ({ seq: entries.length + at + 1, at: Date.now(), event, byDriver }));
    entries.push(...JSON.parse(JSON.stringify(added)));
    return added;
  }

  const journal = {
    read: async (_thread: string, after = 0) => structuredClone(entries.slice(after)),
    async commit(_thread: string, events: Event[], seen: number) {
      if (entries.slice(seen).some(({ byDriver }) => byDriver)) return undefined;
      const added = write(events, true);
      await setup.afterCommit?.(events);
      return added;
    },
    async settle() {},
    notify() {},
  };

  /** A new process, which knows only what is in the journal. */
  function boot() {
    const rules = rulesOf(setup);
    let asked: [ModelStep, RunningState];
    const model = {
      name: "scripted",
      profile: async () => ({ window: 32_000, nativeTools: true, vision: false, small: setup.small }),
      async complete(request: ModelRequest, signal: AbortSignal) {
        requests.push(request);
        const line = await script(...asked, signal);
        signal.throwIfAborted();
        return replyOf(line);
      },
    };
    const services = {
      ...rules,
      journal,
      records: { get: async (key) => records.get(key), set: async (key, value) => records.set(key, value) },
      threads: new FoldCache(journal, threadFold(rules.modes)),
      workspace: { list: async () => [] },
      daily: { person: {}, channel: {} },
      review: async (_state, text) => ({ text, problems: [], doubts: [] }),
      extract: async (text) => [{ text }],
      redact: (data) => data,
      models: () => model,
      async pause(state, step) {
        asked = [step, state];
      },
      log: { debug() {}, info() {}, warn() {}, error() {} },
    } as unknown as Services;
    return { driver: new Driver(services), threads: services.threads };
  }

  let running = boot();
  const events = () => entries.map(({ event }) => event);

  /** Events arrive from outside, and a busy driver hears of them. */
  async function arrive(...inbound: Event[]) {
    write(inbound, false);
    await running.driver.check(THREAD);
  }

  return {
    requests,
    events,
    arrive,
    /** Events arrive, and the driver works until it has to wait. */
    async drive(...inbound: Event[]) {
      write(inbound, false);
      await running.driver.drive(THREAD);
    },
    /** A new process takes over. Whatever the old one was awaiting is left as it is. */
    restart() {
      running = boot();
    },
    close: () => running.driver.close(),
    state: () => running.threads.current(THREAD),
    all: (type: Event["type"]) => events().filter((event) => event.type === type),
  };
}
