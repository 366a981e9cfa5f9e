// Buttons, a message's menu, and the forms that they open. Discord wants a first answer to each within three seconds.
import {
  type APIMessage,
  type APIModalInteractionResponseCallbackData,
  type ButtonInteraction,
  ComponentType,
  type Interaction,
  MessageFlags,
  type ModalSubmitInteraction,
  type RepliableInteraction,
  Routes,
  TextInputStyle,
} from "discord.js";
import { UserError } from "../../../core/errors.ts";
import { escapeMarkdown } from "../../../markdown/text.ts";
import { choiceNamed, FORMS, type Invocation, MENU, NO_DIRECT } from "../../platform.ts";
import { linkTo, locate } from "../directory.ts";
import { retrying, TO_READ } from "../errors.ts";
import { messageId, payload, sendReply } from "../messages.ts";
import { answerPrivately, callerOf } from "./commands.ts";
import { earlierIn } from "./earlier.ts";
import type { Session } from "./events.ts";
import { saidIn } from "./message-text.ts";

const INPUT = "words";

export async function answerClick(interaction: Interaction, session: Session): Promise<void> {
  if (interaction.isButton()) {
    if (interaction.customId === "down")
      return void (await interaction.showModal(formOf("down", interaction.message.id)));
    return choose(interaction, session, interaction.message.id, interaction.customId);
  }
  if (interaction.isMessageContextMenuCommand()) {
    if (interaction.commandName === MENU.ask.name)
      return void (await interaction.showModal(formOf("ask", interaction.targetId)));
    return askAbout(interaction, session, interaction.targetId, MENU.check.request);
  }
  if (!interaction.isModalSubmit()) return;
  const [form = "", message = ""] = interaction.customId.split(":");
  const words = interaction.fields.getTextInputValue(INPUT).trim();
  if (form === "ask") return askAbout(interaction, session, message, words || MENU.ask.request);
  return choose(interaction, session, message, form, words);
}

function formOf(form: keyof typeof FORMS, message: string): APIModalInteractionResponseCallbackData {
  const { title, label, most } = FORMS[form];
  const component = {
    type: ComponentType.TextInput,
    custom_id: INPUT,
    style: TextInputStyle.Paragraph,
    max_length: most,
    required: false,
  } as const;
  return { custom_id: `${form}:${message}`, title, components: [{ type: ComponentType.Label, label, component }] };
}

async function choose(
  interaction: ButtonInteraction | ModalSubmitInteraction,
  { inbox, members }: Session,
  message: string,
  id: string,
  reason?: string,
): Promise<void> {
  const { client, applicationId, token, channelId, guildId, user } = interaction;
  await interaction.deferUpdate();
  const tell = (text: string): Promise<void> =>
    sendReply({ text: escapeMarkdown(text) }, "nothing", (content) =>
      client.rest.post(Routes.webhook(applicationId, token), {
        ...payload(content, MessageFlags.Ephemeral),
        auth: false,
      }),
    );
  const reaction = choiceNamed(id);
  if (!guildId && !(await members.mayWriteDirect(user.id))) return tell(NO_DIRECT);
  if (reaction)
    await inbox.reaction({
      message: messageId(channelId ?? "", message),
      by: callerOf(interaction),
      reaction,
      reason,
      tell,
    });
}

function askAbout(
  interaction: RepliableInteraction,
  session: Session,
  target: string,
  argument: string,
): Promise<void> {
  const { client, guildId, id } = interaction;
  const { members } = session;
  const channelId = interaction.channelId ?? "";
  return answerPrivately(interaction, session, async (): Promise<Invocation> => {
    if (!guildId && !(await members.mayWriteDirect(interaction.user.id))) throw new UserError(NO_DIRECT);
    const { place, threadless, channel } = await locate(client, channelId, guildId ?? undefined);
    const message = (await retrying(TO_READ, () =>
      client.rest.get(Routes.channelMessage(channelId, target)),
    )) as APIMessage;
    return {
      id,
      name: "ask",
      argument,
      caller: callerOf(interaction),
      place: threadless ? place : { ...place, thread: place.thread ?? target },
      threadless,
      about: await saidIn(client, channel?.guild, members, message),
      async earlier() {
        const thread = message.thread ? await retrying(TO_READ, () => client.channels.fetch(target)) : channel;
        return thread?.isThread() ? earlierIn(thread, id, members) : [];
      },
      linkTo,
    };
  });
}
