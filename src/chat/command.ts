import type { InboundEvent, Mode } from "../core/events.ts";
import type { Person } from "../core/place.ts";
import type { ThreadState } from "../core/state.ts";
import type { Desk } from "./desk.ts";
import type { CommandInfo, CommandReply } from "./platform.ts";

const INLINE_CHARS = 1700;

export interface CommandContext {
  desk: Desk;
  state: ThreadState;
  caller: Person;
  argument: string;
}

export interface CommandResult extends CommandReply {
  /** Changes to the thread. They are journalled once, and the thread is told of them. */
  events?: InboundEvent[];
}

/** One definition serves Discord, Slack and the terminal. It either starts a run or does something at once. */
export type Command = CommandInfo &
  ({ mode: Mode } | { run(context: CommandContext): Promise<CommandResult> | CommandResult });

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
