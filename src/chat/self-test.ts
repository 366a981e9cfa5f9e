// Does in a real channel what the bot does for a question, to show what its permissions allow.
import { messageOf } from "../core/errors.ts";
import type { Attachment, Place } from "../core/thread/place.ts";
import { type FileData, type MessageId, newTag, type Platform, type Post, withRetries } from "./platform.ts";

const FILE: FileData = { name: "self-test.txt", bytes: Buffer.from("Threadwright's self-test.\n") };
const EDITED = "This reply has been edited";

/** A channel on a platform that has not been started, with what the self-test needs beyond `Platform`. */
export interface TestChannel {
  platform: Platform;
  place: Place;
  /** The id of the thread that would open on a message. */
  threadOn(message: MessageId): string;
  read(place: Place): Promise<{ text: string; attachments: Attachment[] }[]>;
  /** Deletes the bot's files, where they outlive the post that they came with. */
  deleteFiles?(place: Place): Promise<void>;
}

export interface TestStep {
  name: string;
  /** Why it failed, with the fix. */
  failure?: string;
}

/** A step that fails does not stop the ones that can do without it. */
export async function selfTest({ platform, place, threadOn, read, deleteFiles }: TestChannel): Promise<TestStep[]> {
  const steps: TestStep[] = [];
  const posted: MessageId[] = [];

  async function step<Result>(name: string, run: () => Promise<Result>): Promise<Result | undefined> {
    try {
      const result = await run();
      steps.push({ name });
      return result;
    } catch (error) {
      return void steps.push({ name, failure: messageOf(error) });
    }
  }
  function postOf(text: string, files?: FileData[]): Post {
    return { text, files, view: { kind: "notice", text }, tag: newTag(), silent: true };
  }
  async function post(to: Place, text: string, files?: FileData[]): Promise<MessageId> {
    const id = await platform.post({ ...to, title: "Self-test" }, postOf(text, files));
    posted.unshift(id);
    return id;
  }

  const first = await step("Post", () => post(place, "Threadwright is testing itself, and will delete this"));
  if (!first) return steps;
  await step("React", () => withRetries(() => platform.react(first, "seen")));
  const thread = { ...place, thread: threadOn(first) };
  const reply = await step("Reply in a thread", () => post(thread, "This is a reply"));
  if (reply) {
    const edited = await step("Edit", () => withRetries(() => platform.edit(reply, postOf(EDITED))).then(() => true));
    const uploaded = await step("Upload", () => post(thread, "This reply has a file", [FILE]));
    const messages = await step("Read back", async () => {
      const found = await withRetries(() => read(thread));
      if (found.length === 0) throw new Error("The thread reads as empty. Let the bot read the channel's history.");
      if (edited && !found.some(({ text }) => text === EDITED)) throw new Error("The edit is not in the thread.");
      return found;
    });
    if (uploaded && messages) {
      await step("Download", async () => {
        const file = messages.flatMap(({ attachments }) => attachments).findLast(({ name }) => name === FILE.name);
        const bytes = file && (await platform.download?.(file, AbortSignal.timeout(60_000)));
        if (!bytes) throw new Error("The uploaded file is not in the thread. Check that the channel allows files.");
        if (Buffer.compare(bytes, FILE.bytes) !== 0) throw new Error("The file came back changed. Check any proxy.");
      });
    }
  }
  await step("Clean up", async () => {
    try {
      if (reply) await deleteFiles?.(thread);
    } finally {
      for (const id of posted) await withRetries(() => platform.delete(id));
    }
  });
  return steps;
}
