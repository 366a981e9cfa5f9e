// Buttons, a message's shortcuts, the forms that they open, and the Home tab. Each event is acknowledged before it gets here.
import { z } from "zod";
import { messageOf } from "../../../core/errors.ts";
import { escapeMarkdown } from "../../../markdown/text.ts";
import { choiceNamed, MENU, withRetries } from "../../platform.ts";
import { formOf, homeOf, INPUT } from "../blocks.ts";
import { attempt } from "../errors.ts";
import { layoutForSlack } from "../markup.ts";
import { linkTo, messageId, readMessages } from "../messages.ts";
import { NO_UNFURLS } from "../outbound.ts";
import { authorOf, placeOf, readEarlier, type Session, serves } from "./events.ts";
import { contentOf } from "./message-text.ts";

const NOT_SERVED = "I do not work for you here. Ask the bot's operator.";

/** The message that was clicked on. It goes through a form as that form's metadata. */
const targetSchema = z.object({ channel: z.string(), ts: z.string(), thread: z.string().optional() });
const clickSchema = z.object({
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: z.object({ ts: z.string(), thread_ts: z.string().optional() }),
  trigger_id: z.string(),
  callback_id: z.string().optional(),
  actions: z.array(z.object({ action_id: z.string() })).default([]),
});
const formSchema = z.object({
  user: z.object({ id: z.string() }),
  view: z.object({
    id: z.string(),
    callback_id: z.string(),
    private_metadata: z
      .string()
      .transform((json) => JSON.parse(json))
      .pipe(targetSchema),
    state: z.object({ values: z.record(z.string(), z.record(z.string(), z.object({ value: z.string().nullish() }))) }),
  }),
});

type Target = z.output<typeof targetSchema>;

export async function onClick(session: Session, body: unknown): Promise<void> {
  const { user, channel, message, trigger_id, callback_id, actions } = clickSchema.parse(body);
  const target = { channel: channel.id, ts: message.ts, thread: message.thread_ts };
  const id = callback_id ?? actions[0]?.action_id ?? "";
  // A trigger lasts three seconds, so the form opens before anything is looked up.
  if (id === "down" || id === "ask")
    return attempt(session.client.views.open({ trigger_id, view: formOf(id, target) }));
  if (id === "check") return askAbout(session, user.id, target, trigger_id, MENU.check.request);
  return choose(session, user.id, target, id);
}

export async function onForm(session: Session, body: unknown): Promise<void> {
  const { user, view } = formSchema.parse(body);
  const words = view.state.values[INPUT]?.[INPUT]?.value?.trim();
  if (view.callback_id === "ask")
    return askAbout(session, user.id, view.private_metadata, view.id, words || MENU.ask.request);
  return choose(session, user.id, view.private_metadata, view.callback_id, words);
}

export async function onHomeOpened(session: Session, event: unknown): Promise<void> {
  const { user, tab } = z.object({ user: z.string(), tab: z.string().optional() }).parse(event);
  if (tab !== "home" || !(await session.directory.isColleague(user, "D", session))) return;
  const markdown = await session.inbox.home?.(await session.directory.member(user), "slack", (place) =>
    linkTo(session, place),
  );
  if (markdown)
    await withRetries(() => attempt(session.client.views.publish({ user_id: user, view: homeOf(markdown) })));
}

/** Where the bot is not in the channel, only a DM reaches the person. */
async function whisper(
  { client }: Session,
  user: string,
  { channel, thread }: Target,
  markdown: string,
): Promise<void> {
  const [text = ""] = layoutForSlack(markdown);
  await withRetries(() => attempt(client.chat.postEphemeral({ channel, user, thread_ts: thread, text }))).catch(
    async () => {
      const direct = await client.conversations.open({ users: user });
      await client.chat.postMessage({ channel: String(direct.channel?.id), text, ...NO_UNFURLS });
    },
  );
}

async function choose(session: Session, user: string, target: Target, id: string, reason?: string): Promise<void> {
  const tell = (text: string): Promise<void> => whisper(session, user, target, escapeMarkdown(text));
  const reaction = choiceNamed(id);
  await session.inOrder(target.channel, async () => {
    if (!(await serves(session, user, target.channel))) return tell(NOT_SERVED);
    const by = await session.directory.member(user);
    if (reaction)
      await session.inbox.reaction({ message: messageId(target.channel, target.ts), by, reaction, reason, tell });
  });
}

async function askAbout(session: Session, user: string, target: Target, id: string, argument: string): Promise<void> {
  const { channel, ts, thread = ts } = target;
  const ask = async (): Promise<string> => {
    if (!(await serves(session, user, channel))) return NOT_SERVED;
    const place = await placeOf(session, channel, thread);
    const message = (await readMessages(session.client, place, {}, withRetries)).find((one) => one.ts === ts);
    const own = message?.user === session.botId ? { id: session.botId, name: "Threadwright", roles: [] } : undefined;
    const author = message && (own ?? (await authorOf(session, channel, message)));
    if (!author) return "I cannot read that message.";
    const reply = await session.inbox.command({
      id,
      name: "ask",
      argument,
      caller: await session.directory.member(user),
      place,
      about: { id: messageId(channel, ts), author, ...(await contentOf(session, message)) },
      earlier: () => readEarlier(session, place),
      linkTo: (to) => linkTo(session, to),
    });
    return reply.text;
  };
  await whisper(session, user, target, await ask().catch((error: unknown) => escapeMarkdown(messageOf(error))));
}
