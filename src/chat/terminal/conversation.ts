import { randomUUID } from "node:crypto";
import { UserError } from "../../core/errors.ts";
import type { Verdict } from "../../core/thread/events.ts";
import { type Attachment, type Place, type ThreadId, threadIdOf } from "../../core/thread/place.ts";
import { personOf } from "../intake/access.ts";
import { accept, handleMessage } from "../intake/messages.ts";
import { decide } from "../intake/reactions.ts";
import type { ChatServices } from "../intake/services.ts";
import type { CommandReply, Incoming, Member } from "../platform.ts";
import { attachmentAt } from "./attachments.ts";
import { type AgentEvent, follow } from "./follow.ts";

export function localPlace(name: string): Place {
  return { platform: "terminal", server: "local", channel: "local", thread: name, visibility: "public" };
}

/** One person's thread from inside this process: the terminal's, or a program's. */
export class Conversation {
  readonly thread: ThreadId;
  readonly #services: ChatServices;
  readonly #place: Place;
  readonly #member: Member;

  constructor(services: ChatServices, place: Place, name: string) {
    this.thread = threadIdOf(place);
    this.#services = services;
    this.#place = place;
    this.#member = { id: "local", name, roles: [] };
  }

  /** Sends a request, which is never taken for a command, and yields what happens. */
  async *ask(text: string, mode: string, attachments?: Attachment[]): AsyncGenerator<AgentEvent> {
    const state = await this.#services.threads.current(this.thread);
    const before = state.seq;
    await accept(this.#services, state, { ...this.#message(text), attachments }, { addressed: true, mode });
    yield* follow(this.#services, this.thread, before);
  }

  /** The same for a line as typed in a chat, which may be a command. */
  async *say(text: string, onReply: (reply: CommandReply) => void): AsyncGenerator<AgentEvent> {
    const { seq } = await this.#services.threads.current(this.thread);
    await this.interject(text, onReply);
    yield* follow(this.#services, this.thread, seq);
  }

  /** Sends a line while a run is already being followed. */
  async interject(text: string, onReply: (reply: CommandReply) => void): Promise<void> {
    const [attaches, path = ""] = /^\s*\/attach(?:\s+(.*))?$/is.exec(text) ?? [];
    if (attaches) return onReply({ text: await this.#attach(path.trim()) });
    return handleMessage(this.#services, {
      ...this.#message(text),
      toBot: true,
      respond: async (reply) => onReply(reply),
    });
  }

  /** Yields the rest of a run that a restart interrupted, if there is one. */
  async *resume(): AsyncGenerator<AgentEvent> {
    yield* follow(this.#services, this.thread, (await this.#services.threads.current(this.thread)).seq);
  }

  async decide(callId: string, verdict: Verdict): Promise<void> {
    await decide(this.#services, { thread: this.thread, callId }, verdict, this.#member);
  }

  /** Answers a question that the run has asked. */
  async reply(text: string): Promise<void> {
    await accept(this.#services, await this.#services.threads.current(this.thread), this.#message(text), {
      addressed: true,
    });
  }

  async stop(): Promise<void> {
    await this.#services.journal.append(this.thread, [{ type: "stop", by: personOf(this.#member) }]);
  }

  /** Only the terminal has this command, since it reads this machine's files. The file is fetched at the next step. */
  async #attach(path: string): Promise<string> {
    if (!path) return "Say which file: /attach PATH";
    try {
      const attachment = attachmentAt(path);
      const message = { ...this.#message(`(Attached ${attachment.name})`), attachments: [attachment] };
      await accept(this.#services, await this.#services.threads.current(this.thread), message, { addressed: false });
      return `📎 ${attachment.name} is attached. I read it with your next message.`;
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  }

  #message(text: string): Omit<Incoming, "respond" | "toBot"> {
    return { id: randomUUID(), place: this.#place, author: this.#member, text, earlier: async () => [] };
  }
}
