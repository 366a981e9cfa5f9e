import type { RequestListener } from "node:http";
import { App, webApi } from "@slack/bolt";
import { messageOf, UserError } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import type { Platform } from "../platform.ts";
import { GROUP_SCOPE, identify, REQUIRED_SCOPES, sdkLogger } from "./client.ts";
import { type Connection, httpConnection, socketConnection } from "./connection.ts";
import { createDirectory, isGroupId } from "./directory.ts";
import { download } from "./files.ts";
import { onCommand } from "./inbound/commands.ts";
import type { Session } from "./inbound/events.ts";
import { onMessage, onReaction } from "./inbound/events.ts";
import { createMissedEvents } from "./inbound/missed.ts";
import { layoutForSlack } from "./markup.ts";
import { createOutbound } from "./outbound.ts";

const TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 120_000;

function clientOptions(settings: Settings, log: Log): webApi.WebClientOptions {
  return {
    slackApiUrl: settings.SLACK_API_URL,
    logger: sdkLogger(log),
    // The SDK's retries could double a post, and its wait after a 429 would hold up every other call.
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    // Unlike the `timeout` option, this also covers a command's response_url.
    fetch: (url, init) =>
      fetch(url, {
        ...init,
        signal: AbortSignal.timeout(init?.body instanceof FormData ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS),
      }),
  };
}

function connectionFor(settings: Settings, onOpen: () => void, log: Log): Connection | undefined {
  if (settings.SLACK_APP_TOKEN)
    return socketConnection(settings.SLACK_APP_TOKEN, clientOptions(settings, log), onOpen, log);
  if (settings.SLACK_SIGNING_SECRET && settings.PORT) return httpConnection(settings.SLACK_SIGNING_SECRET, log);
  return undefined;
}

/** With HTTP events, the caller serves `handleRequest` at /slack/events. */
export function createSlack(settings: Settings, log: Log): Platform & { handleRequest?: RequestListener } {
  const client = new webApi.WebClient(settings.SLACK_BOT_TOKEN, clientOptions(settings, log));
  const groups = [...new Set([...settings.APPROVERS, ...settings.ALLOWED_USERS])].filter(isGroupId);
  let gaps = 0;
  // A cautious answer may have turned somebody away.
  const directory = createDirectory(client, groups, () => gaps++, log);
  const connection = connectionFor(settings, () => gaps++, log);
  const lastJobs = new Map<string, Promise<unknown>>();
  let session: Session;

  function inOrder<Result>(channel: string, job: () => Promise<Result>): Promise<Result> {
    const result = (lastJobs.get(channel) ?? Promise.resolve()).then(job);
    const done: Promise<void> = Promise.allSettled([result]).then(() => {
      if (lastJobs.get(channel) === done) lastJobs.delete(channel);
    });
    lastJobs.set(channel, done);
    return result;
  }

  function listen({ receiver }: Connection): void {
    const app = new App({
      receiver,
      authorize: async () => ({ botUserId: session.botId }),
      clientOptions: clientOptions(settings, log),
      logger: sdkLogger(log),
      convoStore: false,
    });
    app.event("message", ({ event }) => onMessage(session, event));
    app.event("app_mention", ({ event }) => onMessage(session, event));
    app.event("reaction_added", ({ event }) => onReaction(session, event));
    app.command("/agent", async ({ ack, command, respond }) => {
      await ack();
      await onCommand(session, command, respond);
    });
    app.error(async (error) => {
      gaps++;
      log.error({ error: messageOf(error) }, "Could not handle an event from Slack");
    });
  }

  return {
    name: "slack",
    ...createOutbound(client, () => session.botId, log),
    layout: layoutForSlack,
    nameOf: directory.nameOf,
    download: (attachment, signal) => download(settings, attachment, signal),
    fileLimits: { bytes: 25 * 2 ** 20, count: 10 },
    connected: () => connection?.isOpen() ?? false,
    missed: createMissedEvents(
      () => session,
      () => gaps,
    ),
    handleRequest: connection?.handleRequest,
    async start(inbox) {
      if (!connection) {
        throw new UserError(
          "Slack has no way to send events. Set SLACK_APP_TOKEN for Socket Mode, or both SLACK_SIGNING_SECRET and PORT for HTTP. See docs/slack.md.",
        );
      }
      const identity = await identify(client, groups.length > 0 ? [...REQUIRED_SCOPES, GROUP_SCOPE] : REQUIRED_SCOPES);
      session = { ...identity, client, directory, inbox, inOrder, takesDirect: settings.DM_ACCESS !== "off" };
      listen(connection);
      await connection.open();
    },
    async stop() {
      await connection?.close();
      // These events are acknowledged, so Slack would not send them again.
      await Promise.all(lastJobs.values());
    },
  };
}
