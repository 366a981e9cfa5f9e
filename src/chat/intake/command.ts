import { messageOf, UserError } from "../../core/errors.ts";
import type { Usage } from "../../core/messages.ts";
import type { InboundEvent } from "../../core/thread/events.ts";
import type { Person, Place } from "../../core/thread/place.ts";
import { threadIdOf } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import type { CommandInfo, CommandReply, Invocation, Member } from "../platform.ts";
import { personOf } from "./access.ts";
import type { ChatServices } from "./services.ts";

const INLINE_CHARS = 1700;
const WITH_SLASH = /^[,:]?\s*\/(?:agent\s+)?(?!agent\b)([a-z]+)(?:\s+(\S[\s\S]*))?$/i;
/** One word among punctuation, emoji or "please". A question mark makes it a question, except where that asks the same. */
const ALONE =
  /^[^\p{L}\p{N}]*(?:please,? |(?<=\/)agent )?([a-z]+)(?:(?<=status|help)\?+|,? please)?[^\p{L}\p{N}?？]*$/iu;

export interface CommandContext {
  services: ChatServices;
  state: ThreadState;
  /** Where it was used. */
  place: Place;
  caller: Member;
  argument: string;
  progress?: Invocation["progress"];
  /** It was typed in the channel, so the thread in `place` is only the one that would open on it. */
  opensThread?: boolean;
}

export interface CommandResult extends CommandReply {
  /** Changes to the thread. They are journalled once, and the thread is told of them. */
  events?: InboundEvent[];
  /** Of a model call that it made. */
  usage?: Usage;
}

/** A run to start. `events` are journalled with its message, ahead of it. */
export interface RunRequest {
  text: string;
  mode: string;
  events?: InboundEvent[];
}

/** One definition serves Discord, Slack and the terminal. A UserError from either method is shown to the caller. */
export interface Command extends CommandInfo {
  /** The argument that a sentence in plain words stands for, if it is this command's. */
  plain?(text: string, state: ThreadState): string | undefined;
  /** The run that this use asks for, if it asks for one. It is called before any thread exists. */
  request?(argument: string, by: Person, place: Place): RunRequest | undefined;
  run?(context: CommandContext): Promise<CommandResult> | CommandResult;
  /** It calls the model, so other messages must not wait for it. */
  slow?: boolean;
}

/** A reply that carries its body as a file when that is long. */
export function report(heading: string, body: string, fileName: string): CommandReply {
  if (body.length <= INLINE_CHARS) return { text: `${heading}\n\n${body}` };
  return { text: `${heading} The file has all of it.`, files: [{ name: fileName, bytes: Buffer.from(body) }] };
}

/** A command is a word alone, such as "Stop!", or has a slash, as in `/research tidal power`. "history of Rome" is a question. */
export function parseCommand(
  text: string,
  commands: readonly Command[],
): { command: Command; argument: string } | undefined {
  const typed = text.trim();
  const [, name, argument = ""] = WITH_SLASH.exec(typed) ?? (typed.length < 40 ? ALONE.exec(typed) : null) ?? [];
  const command = commands.find((one) => one.name === name?.toLowerCase());
  return command && { command, argument };
}

export function parsePlain(
  text: string,
  commands: readonly Command[],
  state: ThreadState,
): ReturnType<typeof parseCommand> {
  for (const command of commands) {
    const argument = command.plain?.(text.trim(), state);
    if (argument !== undefined) return { command, argument };
  }
  return undefined;
}

export function usageOf({ name, argument }: CommandInfo): string {
  const word = argument?.name.toUpperCase();
  return argument ? `${name} ${argument.required ? word : `[${word}]`}` : name;
}

type Use = Pick<Invocation, "id" | "argument" | "caller" | "place" | "progress">;

/** A use is journalled only once it has ended, so that one cut short by a crash is made again. Slack sends each twice. */
const underWay = new Set<string>();

/** Runs a command on the thread at `place`. Gives nothing when this use was already handled. */
export async function runCommand(
  services: ChatServices,
  command: Command,
  use: Use,
): Promise<CommandResult | undefined> {
  const key = `${threadIdOf(use.place)} ${use.id}`;
  if (underWay.has(key)) return undefined;
  underWay.add(key);
  return runAndRecord(services, command, use).finally(() => underWay.delete(key));
}

async function runAndRecord(
  services: ChatServices,
  command: Command,
  { id, argument, caller, place, progress }: Use,
): Promise<CommandResult | undefined> {
  const state = await services.threads.current(threadIdOf(place));
  if (await services.journal.holds(state.id, id)) return undefined;
  const by = personOf(caller);
  const opensThread = place.thread !== undefined && id.endsWith(`:${place.thread}`);
  const result: CommandResult =
    command.run && (argument || !command.argument?.required)
      ? await explained(
          services,
          async () =>
            command.run?.({ services, state, place, caller, argument, progress, opensThread }) ?? { text: "" },
        )
      : { text: `That needs more: \`/${usageOf(command)}\`` };
  const paid = result.usage && { usage: result.usage, payer: { person: by.id, channel: place.channel } };
  const events = [{ type: "command", id, place, name: command.name, by, ...paid } as const, ...(result.events ?? [])];
  return (await services.journal.append(state.id, events, id)) ? result : undefined;
}

async function explained(services: ChatServices, run: () => Promise<CommandResult>): Promise<CommandResult> {
  try {
    return await run();
  } catch (error) {
    // A model's failure quotes its provider, which may repeat a key.
    if (error instanceof UserError) return { text: services.redact(error.message) };
    return failureReply(services, error);
  }
}

export function failureReply({ log, redact }: ChatServices, err: unknown): CommandReply {
  log.error({ err }, "a command failed");
  return { text: `That failed: ${escapeMarkdown(redact(messageOf(err)))}` };
}
