// A thread that is nothing but a list of events. The test plays the model, the tools and the people, with no I/O.
import { expect } from "vitest";
import { z } from "zod";
import { decide } from "../../src/core/loop/decide.ts";
import type { Call, ModelReply } from "../../src/core/messages.ts";
import type { Modes } from "../../src/core/ports/mode.ts";
import type { Config, Rules } from "../../src/core/ports/services.ts";
import type { Tool } from "../../src/core/ports/tool.ts";
import { Toolbox } from "../../src/core/ports/toolbox.ts";
import type { Event, EventOf, Verdict } from "../../src/core/thread/events.ts";
import { threadFold } from "../../src/core/thread/fold.ts";
import { modes } from "../../src/modes/index.ts";

export const MINUTE = 60_000;
export const ana = { id: "a", name: "Ana" };
export const ben = { id: "b", name: "Ben" };
export const place = { platform: "test", server: "s", channel: "c", visibility: "public" } as const;

export const [stop, resume, clear] = (["stop", "resume", "clear"] as const).map((type) => ({ type, by: ana }));

export function says(text: string, more: Partial<EventOf<"message">> = {}): Event {
  return { type: "message", id: crypto.randomUUID(), place, author: ana, text, addressed: true, ...more };
}

export const call = (name: string, args = {}): Call => ({ id: crypto.randomUUID(), name, args });

/** A reply of the model's: a text, a call, or any fields of a reply. */
export type Line = string | Call | Partial<ModelReply>;

export function replyOf(line: Line): ModelReply {
  const given = typeof line === "string" ? { text: line } : "name" in line ? { calls: [line] } : line;
  return { text: "", calls: [], usage: { input: 100, output: 10 }, ...given };
}

export function tool(name: string, effect: Tool["effect"], more: Partial<Tool> = {}): Tool {
  return { name, effect, description: name, schema: z.looseObject({}), run: async () => ({ text: "Done." }), ...more };
}

/** `look_up` changes nothing. `send` must never repeat, and needs no approval. `shell` must never repeat, and does. */
export const TOOLS = [
  tool("look_up", "none"),
  tool("send", "once"),
  tool("shell", "once", {
    approval: ({ command }) => ({ command: `${command}`, language: "bash", sandboxed: true, network: "none" }),
  }),
];

export interface Setup extends Partial<Omit<Rules, "tools">> {
  tools?: Tool[];
  small?: boolean;
  config?: Partial<Omit<Config, "budget">>;
  budget?: Partial<Config["budget"]>;
}

export function rulesOf({ tools = TOOLS, small = false, config, budget, ...more }: Setup): Rules {
  const limits = { dollars: 0, tokens: 0, cycles: 0, toolCalls: 0, minutes: 0, ...budget };
  return {
    modes: modes as Modes,
    tools: new Toolbox(tools),
    defaults: () => ({ model: "scripted", steps: "replies", budget: limits, ...config }),
    allowedModels: [],
    maxSteps: 42,
    isSmall: () => small,
    approvalMs: 30 * MINUTE,
    questionMs: 30 * MINUTE,
    startedAt: 0,
    ...more,
  };
}

/** Starts a thread with a request. Each method that plays a part fails unless it is that part's turn. */
export function asking(request: string, { mode, ...setup }: Setup & { mode?: string } = {}) {
  const rules = rulesOf(setup);
  const fold = threadFold(rules.modes);
  const state = fold.start("thread");
  const events: Event[] = [];
  let now = 0;

  function add(...added: Event[]) {
    for (const event of added) {
      fold.apply(state, { seq: events.push(event), at: now, event });
      state.seq = events.length;
    }
  }

  /** Journals whatever code has to record, and gives the first step that needs the outside world. */
  function next() {
    const step = decide(state, rules, now);
    if (step.do !== "record") return step;
    add(...step.events);
    return next();
  }

  function take(kind: string) {
    const step = next();
    expect(step).toMatchObject({ do: kind });
    return step;
  }

  /** The next calls begin, and have no result yet. */
  function start(): Call[] {
    const { calls } = take("tools");
    for (const { call, tool } of calls) if (tool.effect === "once") add({ type: "started", callId: call.id });
    return calls.map(({ call }) => call);
  }

  add(says(request, { mode }));
  next();
  return {
    state,
    rules,
    events,
    add,
    next,
    start,
    /** The model replies. Gives the step that asked it to. */
    reply(line: Line) {
      const step = take("model");
      const { purpose, instruction, transient, read = (reply) => reply } = step;
      const asked = { purpose, instruction, transient, model: "scripted", seen: state.seq, estimate: 100, room: 4000 };
      add({ type: "reply", ...asked, ...read(replyOf(line)) });
      return step;
    },
    /** The next calls run, each with this result, and then journal the further events. Gives the calls. */
    run(result: Partial<EventOf<"result">> = {}, ...further: Event[]) {
      const calls = start();
      for (const { id } of calls) add({ type: "result", callId: id, status: "ok", text: "Done.", ...result });
      add(...further);
      return calls;
    },
    /** The command that waits for approval, if one does. */
    awaitsApproval: () => (next().do === "wait" ? state.run?.open[0]?.approval?.request.command : undefined),
    decide(verdict: Verdict, by = ana) {
      take("wait");
      add({ type: "decision", id: crypto.randomUUID(), callId: state.run.open[0].call.id, verdict, by });
    },
    /** The run gives its answer, which passes the citation check. Gives that step. */
    finish() {
      const step = take("finish");
      if (step.answer) add({ type: "answer", text: step.answer, composed: step.composed });
      if (step.outcome) add({ type: "finished", outcome: step.outcome, reason: step.reason });
      return step;
    },
    stopAndResume() {
      add(stop);
      take("wait");
      add(resume);
    },
    wait(ms: number) {
      now += ms;
    },
    /** The text of each message that the model would be shown. */
    prompt: () => [...state.transcript, ...state.waiting].map(({ message }) => message.text),
  };
}
