// The library's public API. Everything exported here is a promise to its users, so it stays small.
import { z } from "zod";
import { OPEN_ACCESS } from "./chat/intake/access.ts";
import { Conversation, localPlace } from "./chat/terminal/conversation.ts";
import type { AgentEvent as RunEvent } from "./chat/terminal/follow.ts";
import { createTerminal } from "./chat/terminal/platform.ts";
import { prepareModel } from "./local-model/prepare.ts";
import { startApp } from "./runtime/app.ts";
import { type Bot, runBot } from "./runtime/bot.ts";
import { createLog } from "./runtime/log.ts";
import { chooseSandbox } from "./sandbox/index.ts";
import { loadVariables, parseSettings, secretsOf } from "./settings/index.ts";
import { type CustomTool, toolFrom } from "./tools/custom.ts";

export { defineTool } from "./tools/custom.ts";
export { type Bot, type CustomTool, z };

export interface Options {
  /** Offered beside the built-in tools. One with a built-in tool's name takes its place. */
  tools?: CustomTool[];
  /** Settings by their usual names. They win over the environment and `.env`. */
  settings?: Record<string, string>;
}

/** The run waits at an `approval` until `decide` is called, and at a `question` until `reply` is, or either expires. */
export type AgentEvent =
  | Exclude<RunEvent, { type: "approval" | "question" }>
  | (Extract<RunEvent, { type: "approval" }> & { decide(approved: boolean): Promise<void> })
  | (Extract<RunEvent, { type: "question" }> & { reply(text: string): Promise<void> });

export interface Agent {
  /** Sends a message as it is iterated, and yields what happens until the thread is idle. A thread outlives the process. */
  send(text: string, options?: { thread?: string; mode?: "ask" | "plan" | "research" }): AsyncGenerator<AgentEvent>;
  /** Stops a thread's run. */
  stop(thread?: string): Promise<void>;
  close(): Promise<void>;
}

const DEFAULT_THREAD = "library";

/** The agent inside your own program, with no chat platform. */
export async function createAgent({ tools = [], settings: given = {} }: Options = {}): Promise<Agent> {
  const settings = parseSettings(loadVariables(), given);
  const log = createLog(settings.LOG_LEVEL ?? "silent", secretsOf(settings));
  const served = new Set<string>();
  const app = await startApp({
    settings,
    log,
    model: await prepareModel(settings, "never", (note) => log.info({}, note)),
    sandbox: (await chooseSandbox(settings)).sandbox,
    platforms: [createTerminal(undefined)],
    access: OPEN_ACCESS,
    serves: (thread) => served.has(thread),
    tools: (builtIn) => [...builtIn, ...tools.map(toolFrom)],
  });
  function open(thread = DEFAULT_THREAD): Conversation {
    const conversation = new Conversation(app.services, localPlace(thread), "User");
    served.add(conversation.thread);
    return conversation;
  }

  return {
    async *send(text, { thread, mode = "ask" } = {}) {
      const conversation = open(thread);
      for await (const event of conversation.ask(text, mode)) {
        if (event.type === "approval")
          yield { ...event, decide: (approved) => conversation.decide(event.callId, approved ? "approved" : "denied") };
        else if (event.type === "question") yield { ...event, reply: (answer) => conversation.reply(answer) };
        else yield event;
      }
    },
    stop: (thread) => open(thread).stop(),
    close: app.stop,
  };
}

/** The bot on Discord and Slack, as `threadwright start` runs it, with your tools too. */
export async function startBot({ tools = [], settings = {} }: Options = {}): Promise<Bot> {
  return runBot(parseSettings(loadVariables(), settings), "all", tools.map(toolFrom));
}
