import { allCommands } from "../../commands/index.ts";
import { erase } from "../chat/changes/erase.ts";
import { handleDeletion, handleEdit, handleThreadDeletion } from "../chat/changes/intake.ts";
import { createRecheck } from "../chat/changes/recheck.ts";
import { Delivery } from "../chat/delivery/delivery.ts";
import type { Access } from "../chat/intake/access.ts";
import { fetchAttachment } from "../chat/intake/attachments.ts";
import { startCatchUp } from "../chat/intake/catch-up.ts";
import { homeOf } from "../chat/intake/home.ts";
import { handleMessage } from "../chat/intake/messages.ts";
import { handleReaction } from "../chat/intake/reactions.ts";
import { cancelIfOrphaned } from "../chat/intake/schedules.ts";
import type { ChatServices } from "../chat/intake/services.ts";
import { handleSlash } from "../chat/intake/slash.ts";
import type { Inbox, Platform } from "../chat/platform.ts";
import { privacyOf } from "../chat/reading/open.ts";
import { readChatTool } from "../chat/reading/read-tool.ts";
import { searchChatTool } from "../chat/reading/search-tool.ts";
import { review } from "../citations/review.ts";
import { UserError } from "../core/errors.ts";
import { isAboutToAsk } from "../core/loop/calls.ts";
import type { Sandbox } from "../core/ports/sandbox.ts";
import type { Services } from "../core/ports/services.ts";
import type { Log } from "../core/ports/store.ts";
import type { Tool } from "../core/ports/tool.ts";
import { Toolbox } from "../core/ports/toolbox.ts";
import { threadFold } from "../core/thread/fold.ts";
import { FoldCache } from "../core/thread/fold-cache.ts";
import type { ThreadId } from "../core/thread/place.ts";
import { extractFrom } from "../documents/extract.ts";
import { createIsolate, type Isolate } from "../isolate/index.ts";
import { createLibrary, type Library } from "../library/index.ts";
import { libraryTool } from "../library/tool.ts";
import { createMemory, type Memory } from "../memory/index.ts";
import { createModels } from "../models/index.ts";
import { modes } from "../modes/index.ts";
import { PICTURE_JOB, PICTURE_MS } from "../pictures/fit.ts";
import { documentMaker } from "../reports/index.ts";
import { createWorkspace } from "../sandbox/workspace.ts";
import { type ConfigFile, loadConfigFile } from "../settings/config-file.ts";
import { type Settings, secretsOf } from "../settings/index.ts";
import { fullModelName, isLocalModel } from "../settings/model-names.ts";
import { type Redact, redactor, withoutSecrets } from "../settings/secrets.ts";
import { openStore } from "../store/index.ts";
import { localQueue } from "../store/local-queue.ts";
import type { Job, Store, StoreQueue } from "../store/store.ts";
import { builtInTools } from "../tools/index.ts";
import { connectMcp, type Mcp } from "../tools/mcp/index.ts";
import type { Metrics } from "./metrics.ts";
import { type Role, startScheduler } from "./scheduler.ts";

/** This record tells workers when the gateway started. Its restart renews pending approvals, and a worker's does not. */
const GATEWAY_START = "gateway-start";
const DISPLACED = "Another process took this one's place while it was cut off from PostgreSQL, so this one stops.";

export interface AppOptions {
  settings: Settings;
  /** The model's full name, as `provider/name`. */
  model: string;
  sandbox?: Sandbox;
  platforms: Platform[];
  access: Access;
  /** The threads that this process looks after. Others in the same data are left alone. */
  serves(thread: ThreadId): boolean;
  /** Chooses the tools, given the built-in ones. */
  tools?(builtIn: Tool[]): Tool[];
  /** Only the bot has a role. Its threads may be driven by any process of a cluster. */
  role?: Role;
  /** Only one process at a time may run under this name. */
  lock?: string;
  metrics?: Metrics;
  pause?: Services["pause"];
  log: Log;
}

export interface App {
  services: ChatServices;
  /** Resolves once everything journalled so far has been shown. */
  delivered(thread: ThreadId): Promise<void>;
  /** Resolves, with the reason, if another process takes this one's lock. The app then stops by itself. */
  displaced: Promise<UserError>;
  stop(): Promise<void>;
}

/** This is the only wiring. It hands every port its implementation, and connects the platforms. */
export async function startApp(options: AppOptions): Promise<App> {
  const { settings, platforms, access, serves, log, metrics, role } = options;
  const closers: (() => unknown)[] = [];
  /** Closes the parts in reverse order. One that fails must not leave the others open, or the lock held. */
  const stop = onlyOnce(async () => {
    for (const close of closers.reverse()) {
      try {
        await close();
      } catch (err) {
        log.error({ err }, "could not stop cleanly");
      }
    }
  });
  let onLockLost = (): void => {};
  const displaced = new Promise<UserError>((resolve) => {
    onLockLost = () => resolve(new UserError(DISPLACED));
  });

  try {
    const file = loadConfigFile(settings);
    const redact = redactor([...secretsOf(settings), ...file.secrets]);
    const store = await openStore(settings, { lock: options.lock, onLockLost, redact, log });
    closers.push(store.close);
    const isolate = createIsolate();
    const privacy = privacyOf(options);
    const memory = createMemory({ notes: store.notes, privacy, settings, log });
    const recheck = createRecheck(() => services);
    const library = createLibrary({ store, privacy, recheck, settings, log });
    const mcp = await connectMcp(file.mcpServers, { warn: (fields, text) => log.warn(fields, redact(text)) }, settings);
    closers.push(isolate.close, memory.close, library.close, mcp.close);

    const core = createServices(options, { store, file, redact, isolate, memory, library, mcp });
    const known = core.tools.list().flatMap(({ name, group }) => [name, group]);
    for (const [channel, { tools = [] }] of file.profiles) {
      for (const name of tools)
        if (!known.includes(name)) log.warn({ channel }, `A profile lists ${name}, which is no tool or group here.`);
    }
    const { journal, records, workspace, defaults } = core;
    const commands = allCommands(memory, library);
    const makeDocument = documentMaker(isolate, workspace);
    const forChat = { access, commands, platforms, recheck, makeDocument };
    const services: ChatServices = Object.assign(core, forChat);
    services.readsChat = settings.READ_CHAT === "on";
    services.cancelIfOrphaned = (state, owner) => cancelIfOrphaned(services, state, owner);
    const inbox: Inbox = {
      commands,
      message: (message) => handleMessage(services, message),
      edited: (message, version) => handleEdit(services, message, version),
      deleted: (message) => handleDeletion(services, message),
      threadDeleted: (place) => handleThreadDeletion(services, place),
      reaction: (reaction) => handleReaction(services, reaction),
      home: (...person) => homeOf(services, ...person),
      command: (invocation) => handleSlash(services, invocation),
    };
    const connected = role === "worker" ? [] : platforms;
    const disconnect = onlyOnce(() => Promise.allSettled(connected.map((platform) => platform.stop())));
    closers.push(disconnect);
    await Promise.all(connected.map((platform) => platform.start(inbox)));

    if (role && role !== "worker" && settings.DATABASE_URL) await records.set(GATEWAY_START, services.startedAt);
    let work: StoreQueue | undefined;
    function workQueue(job: Job | undefined): StoreQueue {
      // The terminal and the library drive their own threads, whatever the store.
      if (job && !role) return localQueue(job, log);
      if (!job || role !== "worker") return store.queue("work", job);
      return store.queue("work", async (thread) => {
        services.startedAt = (await records.get<number>(GATEWAY_START)) ?? services.startedAt;
        await job(thread);
      });
    }

    const { approvers } = access;
    const onError = metrics?.onPlatformError;
    const scheduler = await startScheduler({
      services,
      delivery: new Delivery({
        journal,
        records,
        platforms,
        log,
        workspace,
        makeDocument,
        drawTable: (grid) =>
          isolate.run(PICTURE_JOB, { grid }, { signal: AbortSignal.timeout(PICTURE_MS * 3), timeoutMs: PICTURE_MS }),
        isAboutToAsk: (state) => isAboutToAsk(state, services),
        approvers,
        defaults,
        onError,
      }),
      role: role ?? "all",
      serves,
      workQueue: (job) => (work = workQueue(job)),
    });
    closers.push(scheduler.close);
    await work?.ready?.();
    if (role !== "worker") {
      closers.push(startCatchUp(services, settings.CATCH_UP_HOURS));
      void memory.reindex();
      library.start();
    }
    metrics?.measureQueues(journal);
    void displaced.then(async ({ message }) => {
      log.error({}, message);
      // The other process now does the posting, so this one disconnects before it lets its tools finish.
      await disconnect();
      await stop();
    });
    return { services, stop, displaced, delivered: scheduler.delivered };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Later calls get the first call's promise. */
function onlyOnce<Result>(run: () => Promise<Result>): () => Promise<Result> {
  let running: Promise<Result> | undefined;
  return () => (running ??= run());
}

interface Parts {
  redact: Redact;
  store: Store;
  file: ConfigFile;
  isolate: Isolate;
  memory: Memory;
  library: Library;
  mcp: Mcp;
}

function createServices(options: AppOptions, { store, file, redact, isolate, memory, library, mcp }: Parts): Services {
  const { settings, model, sandbox, platforms, log } = options;
  const { journal, records, slots } = store;
  const readsChat = settings.READ_CHAT === "on" && platforms.some(({ history }) => history);
  const workspace = withoutSecrets(createWorkspace(settings), redact);
  const tools = [
    ...builtInTools({ settings, records, isolate, workspace, memory, sandbox }),
    ...(readsChat ? [readChatTool(options), searchChatTool(options)] : []),
    libraryTool(library),
    ...modes.flatMap((mode) => mode.tools?.(records) ?? []),
    ...mcp.tools,
  ];
  const budget = {
    dollars: settings.RUN_DOLLARS,
    tokens: settings.RUN_TOKENS,
    cycles: settings.RESEARCH_CYCLES,
    toolCalls: settings.RESEARCH_TOOL_CALLS,
    minutes: settings.RESEARCH_MINUTES,
  };
  const services: Services = {
    journal,
    records,
    workspace,
    redact,
    log,
    threads: new FoldCache(journal, threadFold(modes)),
    models: createModels(settings, log, slots),
    fallbackModel: settings.FALLBACK_MODEL && fullModelName(settings.FALLBACK_MODEL),
    compactionPrompt: settings.COMPACTION_PROMPT_FILE,
    tools: new Toolbox(options.tools?.(tools) ?? tools),
    modes,
    allowedModels: settings.ALLOWED_MODELS.map(fullModelName),
    maxSteps: settings.MAX_STEPS,
    isSmall: isLocalModel,
    defaults(place) {
      const profile = file.profileOf(place);
      return {
        model,
        steps: settings.STEPS,
        research: settings.RESEARCH_STYLE,
        previews: place?.platform !== "terminal",
        ...profile,
        budget: { ...budget, ...profile.budget },
      };
    },
    review: (state, answer, rejected) => review(records, state, answer, rejected),
    extract: extractFrom,
    fetch: (state, attachment, signal) =>
      fetchAttachment({ services, platforms, isolate, settings }, state, attachment, signal),
    async erase(thread) {
      await erase(services, thread);
      await library.reindex(thread);
      await store.dropTraces?.();
    },
    daily: {
      person: { dollars: settings.USER_DAILY_DOLLARS, tokens: settings.USER_DAILY_TOKENS },
      channel: { dollars: settings.CHANNEL_DAILY_DOLLARS, tokens: settings.CHANNEL_DAILY_TOKENS },
    },
    questionMs: settings.QUESTION_MINUTES * 60_000,
    approvalMs: settings.APPROVAL_MINUTES * 60_000,
    startedAt: Date.now(),
    pause: options.pause,
    onStep: options.metrics?.onStep,
  };
  return services;
}
