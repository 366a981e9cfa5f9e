import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { startApp } from "../app.ts";
import type { Platform } from "../chat/platform.ts";
import type { Settings } from "../config.ts";
import { messageOf, UserError } from "../core/errors.ts";
import type { Log } from "../core/ports.ts";
import { createLog } from "../log.ts";
import { chooseSandbox } from "../sandbox/index.ts";
import { prepareModel } from "./prepare.ts";

type ChatPlatform = Platform & { handleRequest?: RequestListener };

/** Runs the bot until it is told to stop. It never prompts. */
export async function start(settings: Settings): Promise<void> {
  const log = createLog(settings.LOG_LEVEL ?? "info");
  if (settings.SANDBOX === "host" && settings.APPROVERS.length === 0) {
    throw new UserError(
      "SANDBOX=host would let anyone approve their own commands on this machine. Set APPROVERS to the people you trust with that.",
    );
  }
  const [platforms, { sandbox, advice }, model] = await Promise.all([
    loadPlatforms(settings, log),
    chooseSandbox(settings),
    prepareModel(settings, "never", (note) => log.info({}, note)),
  ]);
  if (advice) log.warn({}, advice);

  const app = await startApp({
    settings,
    model,
    sandbox,
    platforms,
    log,
    access: {
      users: settings.ALLOWED_USERS,
      channels: settings.ALLOWED_CHANNELS,
      approvers: settings.APPROVERS,
      runsPerHour: settings.RUNS_PER_USER_PER_HOUR,
    },
    serves: (thread) => platforms.some(({ name }) => thread.startsWith(`${name}-`)),
  });
  const handleRequest = platforms.find((platform) => platform.handleRequest)?.handleRequest;
  if (handleRequest) {
    await once(createServer(handleRequest).listen(settings.PORT), "listening").catch((error: unknown) => {
      throw new UserError(`Cannot listen on PORT ${settings.PORT}: ${messageOf(error)}`);
    });
  }
  log.info({ model, platforms: platforms.map(({ name }) => name) }, "ready");

  await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  log.info({}, "stopping");
  await app.stop();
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
