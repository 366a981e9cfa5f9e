import { expect, onTestFinished } from "vitest";
import { createDiscord } from "../../src/chat/discord/platform.ts";
import type { Inbox, Incoming, IncomingReaction, Invocation } from "../../src/chat/platform.ts";
import { createSlack } from "../../src/chat/slack/platform.ts";
import { parseSettings } from "../../src/settings/index.ts";
import type { ChatStandIn, Sent } from "../stand-ins/chat.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { startSlack } from "../stand-ins/slack.ts";

export const PLATFORMS: [string, () => Promise<ChatStandIn>][] = [
  ["Discord", startDiscord],
  ["Slack", startSlack],
];

/** Either platform on its stand-in, with an inbox that records. */
export async function connect<Chat extends ChatStandIn>(chat: Chat, env: Record<string, string> = {}) {
  const got = { messages: [] as Incoming[], reactions: [] as IncomingReaction[], uses: [] as Invocation[] };
  const logged: string[] = [];
  const line = (_: object, message: string) => void logged.push(message);
  const log = { debug: line, info: line, warn: line, error: line };
  const platform = (chat.name === "discord" ? createDiscord : createSlack)(parseSettings(chat.env, env), log);
  const inbox: Inbox = {
    commands: [{ name: "history", description: "Shows", thread: "latest" }],
    message: async (message) => void got.messages.push(message),
    edited: async () => {},
    deleted: async () => {},
    threadDeleted: async () => {},
    reaction: async (reaction) => void got.reactions.push(reaction),
    command: async (use) => ({ text: `Use ${got.uses.push(use)}` }),
  };
  onTestFinished(async () => {
    await platform.stop();
    chat.close();
    expect(chat.violations).toEqual([]);
  });
  await platform.start(inbox);
  await eventually("a connection", chat.connected);
  const heard = (sent: Sent) =>
    eventually("the message", () => got.messages.find(({ id }) => id.endsWith(sent.id))) as Promise<Incoming>;
  async function asked() {
    const sent = chat.mention("ana", "question");
    return { thread: sent.thread, to: { ...(await heard(sent)).place, title: "question" } };
  }
  return { chat, platform, inbox, log, logged, heard, asked, ...got };
}
