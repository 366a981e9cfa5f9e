import type { RequestListener } from "node:http";
import type { Access } from "../chat/intake/access.ts";
import type { Platform } from "../chat/platform.ts";
import { UserError } from "../core/errors.ts";
import type { Log } from "../core/ports/store.ts";
import type { Tool } from "../core/ports/tool.ts";
import { prepareModel } from "../local-model/prepare.ts";
import { unpricedWarning } from "../models/prices.ts";
import { keepWarm } from "../models/warm.ts";
import { chooseSandbox } from "../sandbox/index.ts";
import { type Settings, secretsOf } from "../settings/index.ts";
import { type App, startApp } from "./app.ts";
import { createLog } from "./log.ts";
import type { Role } from "./scheduler.ts";

type ChatPlatform = Platform & { handleRequest?: RequestListener };

export interface Bot {
  /** Resolves, with the reason, if another gateway takes this one's place in a cluster. The bot then disconnects. */
  displaced: Promise<Error>;
  /** Lets running tools finish and be shown, then disconnects. */
  stop(): Promise<void>;
}

/** Runs the agent on every configured platform. It never prompts. */
export async function runBot(settings: Settings, role: Role = "all", extraTools: Tool[] = []): Promise<Bot> {
  const log = createLog(settings.LOG_LEVEL ?? "info", secretsOf(settings));
  checkSettings(settings, role);
  const [platforms, { sandbox, advice }, model, metrics] = await Promise.all([
    loadPlatforms(settings, log),
    chooseSandbox(settings, { tell: (note) => log.info({}, note) }),
    prepareModel(settings, "never", (note) => log.info({}, note)),
    settings.PORT ? import("./metrics.ts").then(({ createMetrics }) => createMetrics()) : undefined,
  ]);
  if (advice) log.warn({}, advice);
  if (role !== "gateway") keepWarm(model, settings, log);
  for (const name of new Set([model, settings.FALLBACK_MODEL ?? model, ...settings.ALLOWED_MODELS])) {
    const unpriced = await unpricedWarning(name, settings);
    if (unpriced) log.warn({}, unpriced);
  }

  let app: App | undefined;
  async function checkReady(): Promise<void> {
    if (!app) throw new UserError("starting or stopping");
    const down = role !== "worker" && platforms.find((platform) => platform.connected?.() === false);
    if (down) throw new UserError(`not connected to ${down.name}`);
    await app.services.records.get("ready");
  }
  const slackEvents =
    role === "worker" ? undefined : platforms.find((platform) => platform.handleRequest)?.handleRequest;
  const server =
    metrics &&
    (await (await import("./http-server.ts")).serve(settings.PORT ?? 0, { checkReady, metrics, slackEvents }));

  const started = await startApp({
    settings,
    model,
    sandbox,
    platforms,
    role,
    metrics,
    log,
    lock: role === "worker" ? undefined : "bot",
    access: accessOf(settings),
    serves: (thread) => platforms.some(({ name }) => thread.startsWith(`${name}-`)),
    tools: (builtIn) => [...builtIn, ...extraTools],
  }).catch((error: unknown) => {
    server?.close();
    throw error;
  });
  app = started;
  log.info({ model, role, platforms: platforms.map(({ name }) => name) }, "ready");

  return {
    displaced: started.displaced,
    async stop() {
      log.info({}, "stopping");
      app = undefined;
      await started.stop();
      server?.close().closeAllConnections();
    },
  };
}

export function accessOf(settings: Settings): Access {
  return {
    users: settings.ALLOWED_USERS,
    channels: settings.ALLOWED_CHANNELS,
    servers: settings.ALLOWED_SERVERS,
    approvers: settings.APPROVERS,
    runsPerHour: settings.RUNS_PER_USER_PER_HOUR,
  };
}

function checkSettings({ SANDBOX, APPROVERS, DATABASE_URL }: Settings, role: Role): void {
  if (SANDBOX === "host" && APPROVERS.length === 0) {
    throw new UserError(
      "SANDBOX=host would let anyone approve their own commands on this machine. Set APPROVERS to the people you trust with that.",
    );
  }
  if (role !== "all" && !DATABASE_URL)
    throw new UserError(`--role ${role} needs PostgreSQL. Set DATABASE_URL, or leave --role out.`);
}

/** An SDK loads only when its platform is configured. */
async function loadPlatforms(settings: Settings, log: Log): Promise<ChatPlatform[]> {
  const platforms: ChatPlatform[] = [];
  if (settings.DISCORD_TOKEN)
    platforms.push((await import("../chat/discord/platform.ts")).createDiscord(settings, log));
  if (settings.SLACK_BOT_TOKEN || settings.SLACK_APP_TOKEN) {
    platforms.push((await import("../chat/slack/platform.ts")).createSlack(settings, log));
  }
  if (platforms.length > 0) return platforms;
  throw new UserError(
    "No chat platform is configured. Set DISCORD_TOKEN or SLACK_BOT_TOKEN, or use `threadwright chat`.",
  );
}
