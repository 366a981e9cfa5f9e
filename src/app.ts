import { EventEmitter, once } from "node:events";
import { commands } from "../commands/index.ts";
import type { Access } from "./chat/access.ts";
import { fetchAttachment } from "./chat/attachments.ts";
import { Delivery } from "./chat/delivery.ts";
import type { Desk } from "./chat/desk.ts";
import { handleMessage } from "./chat/inbox.ts";
import type { Inbox, Platform } from "./chat/platform.ts";
import { handleReaction } from "./chat/reactions.ts";
import { handleSlash } from "./chat/slash.ts";
import type { Settings } from "./config.ts";
import type { Agent } from "./core/agent.ts";
import { Driver } from "./core/driver.ts";
import { threadFold } from "./core/fold.ts";
import { Folds } from "./core/folds.ts";
import type { ThreadId } from "./core/place.ts";
import type { Lane, Log } from "./core/ports.ts";
import type { Sandbox } from "./core/sandbox.ts";
import type { Tool } from "./core/tool.ts";
import { Toolbox } from "./core/toolbox.ts";
import { createIsolate } from "./isolate/index.ts";
import { review } from "./knowledge/citations.ts";
import { nextTime } from "./knowledge/schedule.ts";
import { createModels } from "./models/index.ts";
import { fullModelName } from "./models/names.ts";
import { createWorkspace } from "./sandbox/workspace.ts";
import { localQueue } from "./store/local-queue.ts";
import { openSqlite } from "./store/sqlite.ts";
import { plan } from "./strategies/plan/index.ts";
import { react } from "./strategies/react.ts";
import { research } from "./strategies/research.ts";
import { builtInTools } from "./tools/index.ts";

/** How often the journal is asked what is due. It bounds how late a timer or a lost wake can be. */
const POLL_MS = 1000;

export interface AppOptions {
  settings: Settings;
  /** `provider/name`. */
  model: string;
  sandbox?: Sandbox;
  platforms: Platform[];
  access: Access;
  /** The threads that this process looks after. Others in the same data are left alone. */
  serves(thread: ThreadId): boolean;
  /** Chooses the tools, given the built-in ones. */
  tools?(builtIn: Tool[]): Tool[];
  pause?: Agent["pause"];
  log: Log;
}

export interface App {
  desk: Desk;
  /** Resolves once everything journalled so far has been shown. */
  delivered(thread: ThreadId): Promise<void>;
  stop(): Promise<void>;
}

/** The only wiring: it hands every port its implementation, and connects the platforms. */
export async function startApp(options: AppOptions): Promise<App> {
  const { settings, model, sandbox, platforms, access, serves, log } = options;
  const store = await openSqlite(settings.DATA_DIR);
  const { journal, records } = store;
  const threads = new Folds(journal, threadFold);
  const isolate = createIsolate();
  const workspace = createWorkspace(settings);
  const builtIn = builtInTools({ settings, records, isolate, workspace, sandbox });
  const budget = {
    dollars: settings.RUN_DOLLARS,
    tokens: settings.RUN_TOKENS,
    cycles: settings.RESEARCH_CYCLES,
    toolCalls: settings.RESEARCH_TOOL_CALLS,
    minutes: settings.RESEARCH_MINUTES,
  };

  const agent: Agent = {
    journal,
    records,
    threads,
    log,
    models: createModels(settings, log),
    fallbackModel: settings.FALLBACK_MODEL && fullModelName(settings.FALLBACK_MODEL),
    compactionPrompt: settings.COMPACTION_PROMPT_FILE,
    tools: new Toolbox(options.tools?.(builtIn) ?? builtIn),
    defaults: () => ({ model, steps: settings.STEPS, mode: "ask", budget }),
    strategies: {
      ask: react(settings.MAX_STEPS),
      plan,
      research: research("research"),
      nonstop: research("nonstop"),
      watch: research("watch"),
    },
    workspace,
    review: (state, answer) => review(records, state, answer),
    fetch: (state, attachment, signal) =>
      fetchAttachment({ platforms, records, workspace, isolate }, state, attachment, signal),
    nextTime,
    daily: {
      person: { dollars: settings.USER_DAILY_DOLLARS, tokens: settings.USER_DAILY_TOKENS },
      channel: { dollars: settings.CHANNEL_DAILY_DOLLARS, tokens: settings.CHANNEL_DAILY_TOKENS },
    },
    questionMs: settings.QUESTION_MINUTES * 60_000,
    approvalMs: settings.APPROVAL_MINUTES * 60_000,
    startedAt: Date.now(),
    pause: options.pause,
  };
  const driver = new Driver(agent);
  const delivery = new Delivery({
    journal,
    records,
    platforms,
    log,
    workspace,
    approvers: access.approvers,
    defaults: agent.defaults,
  });
  const allowedModels = settings.ALLOWED_MODELS.map(fullModelName);
  const desk: Desk = { agent, allowedModels, journal, records, threads, access, commands, platforms, log };
  const inbox: Inbox = {
    commands,
    message: (message) => handleMessage(desk, message),
    reaction: (reaction) => handleReaction(desk, reaction),
    command: (invocation) => handleSlash(desk, invocation),
  };

  const passes = new EventEmitter().setMaxListeners(0);
  const queues = {
    work: localQueue((thread) => driver.drive(thread), log),
    delivery: localQueue(async (thread) => void passes.emit(thread, await delivery.deliver(thread)), log),
  };
  const wake = (lane: Lane, thread: ThreadId): void => {
    if (!serves(thread)) return;
    if (lane === "work")
      driver.check(thread).catch((err: unknown) => log.error({ thread, err }, "cannot read the journal"));
    queues[lane].wake(thread);
  };
  const poll = async (): Promise<void> => {
    try {
      for (const lane of ["work", "delivery"] as const) {
        for (const thread of await journal.due(lane, Date.now())) wake(lane, thread);
      }
    } catch (err) {
      log.error({ err }, "cannot read the journal");
    }
  };

  let timer: NodeJS.Timeout | undefined;
  const stop = async (): Promise<void> => {
    clearInterval(timer);
    driver.close();
    await queues.work.close();
    await queues.delivery.close();
    await Promise.allSettled(platforms.map((platform) => platform.stop()));
    isolate.close();
    await store.close();
  };

  try {
    await Promise.all(platforms.map((platform) => platform.start(inbox)));
  } catch (error) {
    await stop();
    throw error;
  }
  journal.subscribe((hint) => {
    if (hint.type === "draft") delivery.draft(hint);
    else if (hint.inbound) wake("work", hint.thread);
    wake("delivery", hint.thread);
  });
  timer = setInterval(poll, POLL_MS);
  await poll();

  return {
    desk,
    stop,
    async delivered(thread) {
      const { seq } = await threads.current(thread);
      for (let shown = -1; shown < seq; ) {
        const pass = once(passes, thread);
        wake("delivery", thread);
        [shown] = await pass;
      }
    },
  };
}
