import "./gateway-proxy.ts";
import { type APIApplication, Client, Events, GatewayIntentBits as Intent, Options, Routes, Status } from "discord.js";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import { downloadFile } from "../download.ts";
import type { Inbox, Platform } from "../platform.ts";
import { accessWarning, inviteLink, logIn, restOptions, tokenOf } from "./connection.ts";
import { createMembers, memberIn, nameOf } from "./directory.ts";
import { connectionError, retrying, TO_READ } from "./errors.ts";
import { createHistory } from "./history/index.ts";
import { answerClick } from "./inbound/clicks.ts";
import { answerCommand, registerCommands } from "./inbound/commands.ts";
import { listen, type Session } from "./inbound/events.ts";
import { createMissedEvents } from "./inbound/missed.ts";
import { layoutForDiscord } from "./markup.ts";
import { createOutbound } from "./outbound.ts";

export function createDiscord(settings: Settings, log: Log): Platform {
  const client = new Client({
    intents: [
      Intent.Guilds,
      Intent.GuildMessages,
      Intent.GuildMessageReactions,
      Intent.DirectMessages,
      Intent.DirectMessageReactions,
      Intent.MessageContent,
    ],
    shards: "auto",
    makeCache: Options.cacheWithLimits({ MessageManager: 0 }),
    rest: restOptions(settings, log),
  });
  // A worker in a cluster never logs in, but still looks people up.
  client.rest.setToken(tokenOf(settings));
  const members = createMembers(client, settings);
  const stopping = new AbortController();
  let session: Session;
  let gaps = 0;

  async function warnAboutAccess(): Promise<void> {
    const app = (await retrying("nothing", () => client.rest.get(Routes.currentApplication()))) as APIApplication;
    const warning = accessWarning(settings.ALLOWED_SERVERS, app, [...client.guilds.cache.values()]);
    if (warning) log.warn({}, warning);
  }

  function warn(what: string): (error: unknown) => void {
    return (error) => log.warn({}, `${what}: ${messageOf(error)}`);
  }

  async function start(inbox: Inbox): Promise<void> {
    const ready = new Promise<Client<true>>((resolve) => client.once(Events.ClientReady, resolve));
    session = { client, inbox, members, servers: settings.ALLOWED_SERVERS };
    listen(session, ready, (error) => {
      gaps++;
      log.error({}, `A Discord event was not handled: ${messageOf(error)}`);
    });
    // A resumed session replays what it missed. A new one does not, nor does a server that is back from an outage.
    client.on(Events.ShardReady, () => gaps++).on(Events.GuildAvailable, () => gaps++);
    client.on(Events.Error, warn("Discord's client failed"));
    client.on(Events.InteractionCreate, (interaction) => {
      if (!interaction.isChatInputCommand())
        answerClick(interaction, session).catch(warn("Could not answer a click on Discord"));
      else if (interaction.commandName === "agent")
        answerCommand(interaction, session).catch(warn("Could not answer /agent on Discord"));
    });
    await logIn(client, settings, stopping.signal, log).catch((error: unknown) => {
      throw connectionError(error);
    });
    client.on(Events.ShardError, (error) => log.error({}, connectionError(error).message));
    const online = await ready;
    log.info(
      {},
      `Connected to Discord as ${online.user.username}. Add it to a server: ${inviteLink(online.application.id)}`,
    );
    // Mentions work without the command, so start-up does not wait for it.
    registerCommands(online, inbox.commands).catch(warn("Could not register /agent on Discord"));
    warnAboutAccess().catch(warn("Could not check whether the Discord bot is public"));
  }

  return {
    name: "discord",
    start,
    stop() {
      stopping.abort();
      return client.destroy();
    },
    connected: () => client.isReady() && client.ws.shards.every(({ status }) => status === Status.Ready),
    missed: createMissedEvents(
      () => session,
      () => gaps,
      settings.DM_ACCESS !== "off",
    ),
    history: createHistory(client, members),
    layout: layoutForDiscord,
    nameOf: (id, place) => nameOf(client, id, place.server),
    memberIn: (place, person) => retrying(TO_READ, () => memberIn(client, members, place, person)),
    download: ({ url }, signal) => downloadFile(settings, url, { signal }),
    fileLimits: { bytes: 10 * 2 ** 20, count: 10 },
    ...createOutbound(client),
  };
}
