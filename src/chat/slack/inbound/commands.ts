import type { RespondFn, SlashCommand } from "@slack/bolt";
import { messageOf } from "../../../core/errors.ts";
import {
  type CommandReply,
  type Invocation,
  isFailure,
  NO_DIRECT,
  PlatformError,
  withRetries,
} from "../../platform.ts";
import { attempt, fail } from "../errors.ts";
import { layoutForSlack } from "../markup.ts";
import { linkTo, messageId, parseLink } from "../messages.ts";
import { NO_UNFURLS, preparePrivateReply } from "../outbound.ts";
import { placeOf, readEarlier, type Session, serves } from "./events.ts";
import { decodeEntities, plainText } from "./message-text.ts";

const NOT_IN_THIS_DM =
  "I cannot post in a direct message between people. Send me a direct message of your own, or ask in a channel that I am in.";

/** A link to a message at the end of the text, and the text before it. */
function trailingLink(text: string): { channel: string; thread: string; before: string } | undefined {
  const start = text.endsWith(">") ? text.lastIndexOf("<") : text.search(/(?<!\S)\S+$/);
  const link = parseLink(decodeEntities(text.slice(start).replace(/^<|(\|[^<>]*)?>$/g, "")));
  return link?.ts ? { channel: link.channel, thread: link.thread ?? link.ts, before: text.slice(0, start) } : undefined;
}

async function announce(
  { client }: Session,
  channel: string,
  markdown: string,
): Promise<{ id: string; thread: string }> {
  let thread: string | undefined;
  for (const text of layoutForSlack(markdown)) {
    const { ts } = await client.chat.postMessage({ channel, thread_ts: thread, text, ...NO_UNFURLS }).catch(fail);
    thread ??= ts;
  }
  return { id: messageId(channel, String(thread)), thread: String(thread) };
}

/** What the command asks for, or the reply that refuses it. */
async function interpret(session: Session, command: SlashCommand): Promise<Invocation | CommandReply> {
  const { directory, inbox } = session;
  const channel = command.channel_id;
  if (!(await serves(session, command.user_id, channel))) {
    return { text: channel.startsWith("D") ? NO_DIRECT : "I work only for people of the organisation that runs me." };
  }
  const [word = ""] = command.text.trim().split(/\s/, 1);
  const name = word.toLowerCase() || "help";
  const rest = command.text.trim().slice(word.length);

  const link = trailingLink(rest);
  const target = link?.channel === channel ? link : undefined;
  const wants = inbox.commands.find((info) => info.name === name)?.thread;
  // Being in this channel is the only proof that the caller may read the thread.
  if (link && !target && (wants === "latest" || wants === "certain")) {
    return { text: "That link is to a thread in another channel. Use the command in that channel." };
  }

  const [argument, caller, place] = await Promise.all([
    plainText(target?.before ?? rest, session.botId, directory),
    directory.member(command.user_id),
    placeOf(session, channel, target?.thread),
  ]);
  let told = false;
  return {
    id: command.trigger_id,
    name,
    argument,
    caller,
    place,
    earlier: async () => (place.thread ? readEarlier(session, place) : []),
    async progress(text) {
      // An ephemeral message cannot be edited, so only the first is sent.
      if (told) return;
      told = true;
      await session.client.chat.postEphemeral({ channel, user: caller.id, text });
    },
    announce: (markdown) =>
      announce(session, channel, markdown).catch((error: unknown) => {
        const isDirect = channel.startsWith("D") || /^mpdm-/.test(command.channel_name);
        throw isDirect && isFailure(error, "closed") ? new PlatformError("closed", NOT_IN_THIS_DM) : error;
      }),
    linkTo: (to) => linkTo(session, to),
  };
}

/** Handles `/agent NAME [argument] [thread link]`, once it is acknowledged. */
export async function onCommand(session: Session, command: SlashCommand, respond: RespondFn): Promise<void> {
  // It takes its turn in the channel but runs outside it, because it may take minutes.
  const meaning = await session
    .inOrder(command.channel_id, () => interpret(session, command))
    .catch((error: unknown): CommandReply => ({ text: messageOf(error) }));
  const reply = "text" in meaning ? meaning : await session.inbox.command(meaning);
  for (const text of await preparePrivateReply(session.client, command.user_id, reply)) {
    await withRetries(() => attempt(respond({ response_type: "ephemeral", text, ...NO_UNFURLS })));
  }
}
