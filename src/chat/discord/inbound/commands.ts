import {
  type APIMessage,
  ApplicationCommandType,
  type BaseInteraction,
  ChannelType,
  type Client,
  type ChatInputCommandInteraction as Interaction,
  InteractionContextType,
  MessageFlags,
  ApplicationCommandOptionType as OptionType,
  PermissionFlagsBits,
  type RESTPostAPIApplicationCommandsJSONBody,
  type RepliableInteraction,
  Routes,
} from "discord.js";
import { messageOf, UserError } from "../../../core/errors.ts";
import type { Place } from "../../../core/thread/place.ts";
import { type CommandInfo, type Invocation, MENU, type Member, NO_DIRECT } from "../../platform.ts";
import { linkTo, locate, placeOf } from "../directory.ts";
import { retrying } from "../errors.ts";
import { layoutForDiscord } from "../markup.ts";
import { messageId, payload, sendReply, sentOnce } from "../messages.ts";
import { earlierIn } from "./earlier.ts";
import type { Session } from "./events.ts";
import { plainText } from "./message-text.ts";

const THREAD_OPTION = { name: "thread", description: "A link to a thread of this channel", required: false };

export async function registerCommands(client: Client<true>, commands: readonly CommandInfo[]): Promise<void> {
  const options = commands.map(({ name, description, argument, thread }) => {
    const takes = [argument ?? [], thread === "latest" || thread === "certain" ? THREAD_OPTION : []].flat();
    return {
      type: OptionType.Subcommand as const,
      name,
      description,
      options: takes.map((option) => ({ type: OptionType.String as const, ...option })),
    };
  });
  const contexts = [InteractionContextType.Guild, InteractionContextType.BotDM];
  const agent = { name: "agent", description: "Work with the agent", contexts, options };
  const menu = Object.values(MENU).map(({ name }) => ({
    type: ApplicationCommandType.Message as const,
    name,
    contexts,
  }));
  for (const body of [agent, ...menu] satisfies RESTPostAPIApplicationCommandsJSONBody[]) {
    await retrying("the applications.commands scope", () =>
      client.rest.post(Routes.applicationCommands(client.application.id), { body }),
    );
  }
}

/** The link may be to the thread, to a message in it or to its first message, or be a #mention. */
async function linkedThread(interaction: Interaction, here: Place, link: string): Promise<Place> {
  const ids = link.match(/\d{17,20}/g) ?? [];
  const id = ids.slice(-2).find((candidate) => candidate !== here.server && candidate !== here.channel);
  const thread = id ? await interaction.client.channels.fetch(id).catch(() => null) : null;
  if (
    thread?.isThread() &&
    thread.parentId === here.channel &&
    interaction.memberPermissions?.has(PermissionFlagsBits.ReadMessageHistory)
  ) {
    const open = thread.type !== ChannelType.PrivateThread;
    const membership = Routes.threadMembers(thread.id, interaction.user.id);
    if (open || (await interaction.client.rest.get(membership).catch(() => false))) return placeOf(thread);
  }
  throw new UserError(
    "That is not a link to a thread that you can see in this channel. Use the command inside the thread, or use its Copy Link.",
  );
}

export function callerOf({ user, member, guildId }: BaseInteraction): Member {
  if (!member) return { id: user.id, name: user.displayName, roles: [] };
  if (!("displayName" in member)) return { id: user.id, name: member.nick ?? user.displayName, roles: member.roles };
  return {
    id: user.id,
    name: member.displayName,
    roles: [...member.roles.cache.keys()].filter((id) => id !== guildId),
  };
}

async function announce(interaction: Interaction, markdown: string): Promise<{ id: string; thread: string }> {
  let thread = "";
  for (const [index, text] of layoutForDiscord(markdown).entries()) {
    const request = payload({ text }, 0, sentOnce(`${interaction.id}-${index}`));
    const send = (): Promise<unknown> =>
      interaction.client.rest.post(Routes.channelMessages(interaction.channelId), request);
    thread = ((await retrying("View Channel and Send Messages", send)) as APIMessage).id;
  }
  return { id: messageId(interaction.channelId, thread), thread };
}

async function invocationOf(interaction: Interaction, { inbox, members }: Session): Promise<Invocation> {
  if (!interaction.guildId && !(await members.mayWriteDirect(interaction.user.id))) throw new UserError(NO_DIRECT);
  const { client, options } = interaction;
  const name = options.getSubcommand();
  const argument = inbox.commands.find((command) => command.name === name)?.argument;
  const link = options.getString(THREAD_OPTION.name);
  const { place, threadless, channel } = await locate(client, interaction.channelId, interaction.guildId ?? undefined);
  return {
    id: interaction.id,
    name,
    argument: plainText(client, channel?.guild, (argument && options.getString(argument.name)) ?? ""),
    caller: callerOf(interaction),
    place: link ? await linkedThread(interaction, place, link) : place,
    threadless,
    earlier: async () => (channel?.isThread() ? earlierIn(channel, interaction.id, members) : []),
    async progress(text) {
      await client.rest.patch(Routes.webhookMessage(interaction.applicationId, interaction.token), {
        ...payload({ text }),
        auth: false,
      });
    },
    announce: (markdown) => announce(interaction, markdown),
    linkTo,
  };
}

export function answerCommand(interaction: Interaction, session: Session): Promise<void> {
  return answerPrivately(interaction, session, () => invocationOf(interaction, session));
}

export async function answerPrivately(
  interaction: RepliableInteraction,
  session: Session,
  read: () => Promise<Invocation>,
): Promise<void> {
  const { client, applicationId, token } = interaction;
  // Discord allows three seconds for this. If it fails the caller is told so, and the command must not run.
  await interaction.deferReply({ flags: MessageFlags.Ephemeral });
  const reply = await read().then(
    (invocation) => session.inbox.command(invocation),
    (error: unknown) => ({ text: messageOf(error) }),
  );
  await sendReply(reply, "Attach Files", (content, index) =>
    index === 0
      ? client.rest.patch(Routes.webhookMessage(applicationId, token), { ...payload(content), auth: false })
      : client.rest.post(Routes.webhook(applicationId, token), {
          ...payload(content, MessageFlags.Ephemeral),
          auth: false,
        }),
  );
}
