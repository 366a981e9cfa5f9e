import type { RequestListener } from "node:http";
import { App } from "@slack/bolt";
import { messageOf, UserError } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import { remembered } from "../history.ts";
import { createInOrder } from "../in-order.ts";
import type { Platform } from "../platform.ts";
import { checkBotToken, clientFor, clientOptions, groupsIn, identify, sdkLogger } from "./client.ts";
import { type Connection, httpConnection, socketConnection } from "./connection.ts";
import { createDirectory, memberIn } from "./directory.ts";
import { download } from "./files.ts";
import { createHistory } from "./history/index.ts";
import { onClick, onForm, onHomeOpened } from "./inbound/clicks.ts";
import { onCommand } from "./inbound/commands.ts";
import type { Session } from "./inbound/events.ts";
import { onMessage, onReaction } from "./inbound/events.ts";
import { createMissedEvents } from "./inbound/missed.ts";
import { takesClicks } from "./interactivity.ts";
import { layoutForSlack } from "./markup.ts";
import { createOutbound } from "./outbound.ts";

function connectionFor(settings: Settings, onGap: () => void, log: Log): Connection | undefined {
  if (settings.SLACK_APP_TOKEN) return socketConnection(settings, onGap, log);
  if (settings.SLACK_SIGNING_SECRET && settings.PORT) return httpConnection(settings.SLACK_SIGNING_SECRET, log);
  return undefined;
}

/** With HTTP events, the caller serves `handleRequest` at /slack/events. */
export function createSlack(settings: Settings, log: Log): Platform & { handleRequest?: RequestListener } {
  const client = clientFor(settings.SLACK_BOT_TOKEN, settings, log);
  const groups = groupsIn(settings);
  const takesDirect = settings.DM_ACCESS !== "off";
  let gaps = 0;
  // A failed look-up may have turned somebody away, so it counts as a gap.
  const directory = createDirectory(client, groups, () => gaps++, log);
  const connection = connectionFor(settings, () => gaps++, log);
  const { inOrder, settled } = createInOrder();
  let session: Session;

  /** Slack is asked once. If its answer about the bot's own page does not tell, it is asked once more, about a person's. */
  const newProbes = () => remembered((user) => takesClicks(client, user));
  let probes = newProbes();
  let firstPerson: string | undefined;
  async function showsButtons(person?: string): Promise<boolean> {
    if (settings.SLACK_BUTTONS !== "auto") return settings.SLACK_BUTTONS === "on";
    firstPerson ??= person;
    try {
      return (await probes(session.botId)) ?? (firstPerson ? await probes(firstPerson) : undefined) ?? true;
    } catch {
      // This message makes do with reactions, and the next one asks again.
      probes = newProbes();
      return false;
    }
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
    app.event("app_home_opened", ({ event }) => onHomeOpened(session, event));
    const acknowledged =
      (handle: typeof onClick) =>
      async ({ ack, body }: { ack(): Promise<void>; body: unknown }): Promise<void> => {
        await ack();
        await handle(session, body);
      };
    app.action(/./, acknowledged(onClick));
    app.shortcut(/./, acknowledged(onClick));
    app.view(/./, acknowledged(onForm));
    app.error(async (error) => {
      gaps++;
      log.error({ error: messageOf(error) }, "Could not handle an event from Slack");
    });
  }

  return {
    name: "slack",
    ...createOutbound(client, () => session, showsButtons, log),
    layout: (markdown) => layoutForSlack(markdown),
    drawsTables: { rows: 100, columns: 20, characters: 10_000 },
    nameOf: directory.nameOf,
    async memberIn(place, person) {
      if (!takesDirect && place.channel.startsWith("D")) return undefined;
      return memberIn(client, await identify(client, []), groups, place, person);
    },
    download: (attachment, signal) => download(settings, attachment, signal),
    fileLimits: { bytes: 25 * 2 ** 20, count: 10 },
    connected: () => connection?.isOpen() ?? false,
    missed: createMissedEvents(
      () => session,
      () => gaps,
    ),
    history: createHistory({ client, directory, takesDirect, servers: settings.ALLOWED_SERVERS }),
    handleRequest: connection?.handleRequest,
    async start(inbox) {
      if (!connection) {
        throw new UserError(
          "Slack has no way to send events. Set SLACK_APP_TOKEN for Socket Mode, or both SLACK_SIGNING_SECRET and PORT for HTTP. See docs/slack.md.",
        );
      }
      const { warning, ...identity } = await checkBotToken(settings, log);
      if (warning) log.warn({}, warning);
      session = { ...identity, client, directory, inbox, inOrder, takesDirect, servers: settings.ALLOWED_SERVERS };
      listen(connection);
      await connection.open();
    },
    async stop() {
      await connection?.close();
      // These events are acknowledged, so Slack would not send them again.
      await settled();
    },
  };
}
