import type { Usage } from "../../core/ports/model.ts";
import type { InboundEvent } from "../../core/thread/events.ts";
import type { Person, Place } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import type { CommandInfo, CommandReply, Member } from "../platform.ts";
import type { Desk } from "./services.ts";

const INLINE_CHARS = 1700;

export interface CommandContext {
  desk: Desk;
  state: ThreadState;
  /** Where it was used. */
  place: Place;
  caller: Member;
  argument: string;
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

/** `clear` alone, or `/research tidal power`. "history of Rome" is a question. */
export function parseCommand(
  text: string,
  commands: readonly Command[],
): { command: Command; argument: string } | undefined {
  const [, slash, name, argument = ""] = /^(\/agent\s+|\/)?([a-z]+)(?:\s+(\S[\s\S]*))?$/i.exec(text.trim()) ?? [];
  const command = commands.find((one) => one.name === name?.toLowerCase());
  return command && (slash || !argument) ? { command, argument } : undefined;
}

export function usageOf({ name, argument }: CommandInfo): string {
  const word = argument?.name.toUpperCase();
  return argument ? `${name} ${argument.required ? word : `[${word}]`}` : name;
}
