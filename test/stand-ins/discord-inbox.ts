import { expect, onTestFinished } from "vitest";
import { createDiscord } from "../../src/chat/discord/platform.ts";
import type { CommandInfo, Incoming, IncomingReaction, Invocation, Post } from "../../src/chat/platform.ts";
import { parseSettings } from "../../src/settings/index.ts";
import type { Sent } from "./chat.ts";
import { type DiscordStandIn, startDiscord } from "./discord.ts";
import { eventually } from "./loopback.ts";

const argument = { name: "question", description: "What to ask", required: true };
const commands: CommandInfo[] = [
  { name: "ask", description: "Ask", thread: "new", argument },
  { name: "clear", description: "Forget", thread: "certain" },
];

/** The platform on a stand-in, with an inbox that records and that echoes a command's argument. */
export async function connect(given?: DiscordStandIn, env = {}) {
  const discord = given ?? (await startDiscord());
  const seen = { messages: [] as Incoming[], reactions: [] as IncomingReaction[], uses: [] as Invocation[] };
  const logged: string[] = [];
  const line = (_: object, message: string) => void logged.push(message);
  const bot = createDiscord(parseSettings(discord.env, env), { debug: line, info: line, warn: line, error: line });
  onTestFinished(async () => {
    await bot.stop();
    discord.close();
    expect(discord.violations).toEqual([]);
  });
  await bot.start({
    commands,
    message: async (message) => void seen.messages.push(message),
    edited: async () => {},
    deleted: async () => {},
    threadDeleted: async () => {},
    reaction: async (reaction) => void seen.reactions.push(reaction),
    command: async (use) => ({ text: seen.uses[seen.uses.push(use) - 1]?.argument || "ok" }),
  });
  const heard = (sent: Sent) =>
    eventually("the message", () => seen.messages.find(({ id }) => id.endsWith(sent.id))) as Promise<Incoming>;
  async function asked() {
    const sent = discord.mention("ana", "question");
    return { thread: sent.thread, to: { ...(await heard(sent)).place, title: "question" } };
  }
  return { discord, bot, heard, asked, logged, ...seen };
}

export const post = (text: string, more: Partial<Post> = {}): Post => ({
  text,
  view: { kind: "answer", text },
  tag: text.slice(0, 25),
  silent: false,
  ...more,
});
