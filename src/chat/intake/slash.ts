import { UserError } from "../../core/errors.ts";
import { type Place, threadIdOf } from "../../core/thread/place.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { shorten } from "../delivery/render.ts";
import type { CommandReply, Invocation } from "../platform.ts";
import { mayUse, personOf } from "./access.ts";
import type { Command, RunRequest } from "./command.ts";
import { failureReply, runCommand } from "./command.ts";
import { accept, refusedRun, withZone } from "./messages.ts";
import type { ChatServices } from "./services.ts";

const DAY_MS = 86_400_000;

/** `/agent NAME`: works out which thread is meant, and runs the command there. */
export async function handleSlash(services: ChatServices, given: Invocation): Promise<CommandReply> {
  // The argument is announced, or sent to the model, before it ever meets the journal.
  const use = {
    ...given,
    caller: await withZone(services, given.caller, given.place),
    argument: services.redact(given.argument),
  };
  try {
    if (!mayUse(services.access, use.caller, use.place))
      throw new UserError("I am not enabled for you here. Ask the bot's operator.");
    const command = services.commands.find(({ name }) => name === (use.name.toLowerCase() || "help"));
    if (!command) throw new UserError(`There is no such command. \`/agent help\` lists them.`);
    const request = use.argument ? command.request?.(use.argument, personOf(use.caller), use.place) : undefined;
    if (request) return await startRun(services, use, request);

    const guessing =
      (command.thread === "latest" || command.thread === "certain") && !use.place.thread && !use.threadless;
    const place = guessing ? await guessThread(services, use, command) : use.place;
    const reply = (await runCommand(services, command, { ...use, place })) ?? { text: "That was already done." };
    return {
      files: reply.files,
      text: guessing ? `In your latest thread, ${use.linkTo(place)}\n\n${reply.text}` : reply.text,
    };
  } catch (error) {
    return error instanceof UserError ? { text: error.message } : failureReply(services, error);
  }
}

async function startRun(
  services: ChatServices,
  use: Invocation,
  { text, mode, events = [] }: RunRequest,
): Promise<CommandReply> {
  const request = {
    id: use.id,
    place: use.place,
    author: use.caller,
    text,
    earlier: use.earlier ?? (async () => []),
  };
  if (use.about && !mayUse(services.access, use.about.author, use.place) && !use.about.fromBot)
    throw new UserError("I may not read that person's messages. Ask the bot's operator.");
  const refusal = await refusedRun(
    services,
    await services.threads.current(threadIdOf(use.place)),
    use.caller.id,
    mode,
  );
  if (refusal) throw new UserError(refusal);
  // Only the caller sees a slash command, so the others need to be shown the request.
  const shown = `${use.caller.name} ${use.about ? `asks about ${use.about.author.name}'s message` : `(/agent ${use.name})`}: ${shorten(use.argument, 1500)}`;
  const opens = !use.place.thread && !use.threadless;
  if (opens && use.announce) {
    const { id, thread } = await use.announce(escapeMarkdown(shown));
    Object.assign(request, { id, place: { ...use.place, thread } });
  }
  const state = await services.threads.current(threadIdOf(request.place));
  // The bot opened the thread, so the caller hears of its replies only after being mentioned in it.
  const opening = opens
    ? { text: "I am working on this here.", mention: personOf(use.caller) }
    : { text: shown, mention: use.about && personOf(use.caller) };
  const told = [{ type: "notice", ...opening } as const, ...events];
  await accept(services, state, request, { addressed: true, mode, events: told, unmarked: !opens, about: use.about });
  return { text: opens || use.about ? `Started: ${use.linkTo(request.place)}` : "Started." };
}

/**
 * The caller's latest thread in the channel, unless it is private: they may have left it.
 * A `certain` command refuses to choose between several of today's.
 */
async function guessThread({ journal, threads }: ChatServices, use: Invocation, command: Command): Promise<Place> {
  const recent = await journal.threadsOf(use.caller.id, use.place.channel, 10);
  const today = recent.filter(({ at }) => Date.now() - at < DAY_MS);
  const candidates = command.thread === "certain" && today.length > 1 ? today : recent.slice(0, 1);
  const states = await Promise.all(candidates.map(({ thread }) => threads.current(thread)));
  const [only, ...others] = states.flatMap(({ place }) => (place && !place.privateThread ? place : []));
  if (!only)
    throw new UserError(
      "You have no thread with me in this channel. Mention me to start one, or give a link to a thread.",
    );
  if (others.length === 0) return only;
  const links = [only, ...others].map((place) => `- ${use.linkTo(place)}`).join("\n");
  throw new UserError(`You have several threads here today. Add the link of the one that you mean:\n${links}`);
}
