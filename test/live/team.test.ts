// A real model reads a stand-in channel. Run with `npm run test:live`.
import { describe, expect, it } from "vitest";
import { startBot } from "../chat/bot.ts";
import { TOPICS, writeWeek } from "../chat/talk.ts";
import type { Thread } from "../stand-ins/chat.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { realModel } from "./ollama.ts";

const LIMIT_MS = 1_500_000;

describe("a real model and the team's chat", () => {
  const ollama = realModel();

  async function start(onSlack: boolean, count: number) {
    const chat = await (onSlack ? startSlack({ pageSize: 500 }) : startDiscord());
    const settled = writeWeek(chat, count);
    const bot = await startBot(chat, { env: await ollama() });
    async function answerIn(thread: Thread) {
      await eventually("the run to end", async () => (await bot.events(thread)).at(-1)?.type === "finished", LIMIT_MS);
      await eventually(
        "its delivery",
        async () => (await bot.services().journal.due("delivery", Date.now())).length === 0,
      );
      console.log(`${chat.name}\n${bot.transcript(thread)}`);
      return chat.replies(thread).at(-1)?.text ?? "";
    }
    return { chat, settled, answerIn };
  }

  it.for(TOPICS)("answers $question from 300 messages, with the link", async (topic) => {
    const nth = TOPICS.indexOf(topic);
    const { chat, settled, answerIn } = await start(nth % 2 === 1, 300);
    const answer = await answerIn(chat.mention("ana", topic.question).thread);
    expect(answer.split("Sources")[0]).toMatch(topic.expected);
    expect(answer).toContain(chat.permalink(settled[nth]));
  });

  it("catches a person up on 120 messages", async () => {
    const { chat, settled } = await start(false, 120);
    const reply = await chat.command("ana", "catchup", "8 days");
    await eventually("the summary", () => /messages in|⚠️/.test(reply()), LIMIT_MS);
    console.log(reply());
    expect(settled.filter((one) => reply().includes(chat.permalink(one))).length).toBeGreaterThanOrEqual(4);
  });

  it("summarises a week of 200 messages in parts", async () => {
    const { chat, answerIn } = await start(true, 200);
    const answer = await answerIn(chat.mention("ana", "catch me up on the last 8 days").thread);
    expect(TOPICS.filter(({ expected }) => expected.test(answer)).length).toBeGreaterThanOrEqual(4);
  });
});
