import { expect, it } from "vitest";
import { isSummary } from "../../scenarios/in-process.ts";
import { asked, never, play } from "../../scenarios/script.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startBot } from "../bot.ts";

it("refuses a burst of mentions once", async () => {
  const { chat, model, events } = await startBot(await startDiscord());
  play(model, { busy: [never] });
  const { thread } = chat.mention("ana", "busy");
  await asked(model, "busy");
  for (let sent = 0; sent < 24; sent++) chat.mention("ana", `question ${sent}`, { thread });
  const ofType = async (wanted: string) => (await events(thread)).filter(({ type }) => type === wanted);
  await eventually("every mention", async () => (await ofType("message")).length === 25);
  expect(await ofType("notice")).toMatchObject([{ text: expect.stringContaining("20 requests are already waiting") }]);
});

async function askAfterSideTalk(READ_CHAT: string) {
  const bot = await startBot(await startDiscord(), { env: { MODEL_CONTEXT: "4096", READ_CHAT } });
  const { chat, model, sees } = bot;
  model.script = (turn) => ({ text: isSummary(turn) ? `Known: ${turn.latest.match(/code \d+/)}` : "Noted." });
  const { thread } = chat.mention("ana", "remember the code 4711");
  await sees(thread, "Noted.");
  for (let said = 0; said < 40; said++) chat.say("ben", `Remark ${said}. ${"We met again. ".repeat(130)}`, { thread });
  chat.mention("ana", "what now?", { thread });
  const question = await eventually("the question", () =>
    model.turns.find((turn) => !isSummary(turn) && turn.all.includes("what now?")),
  );
  return { ...bot, thread, question, summaries: model.turns.filter(isSummary) };
}

it("leaves long side talk to read_chat, and keeps the thread's opening and its latest messages", async () => {
  const { thread, question, summaries, sees } = await askAfterSideTalk("on");
  expect(summaries.length).toBeLessThanOrEqual(3);
  expect(question.all).toMatch(/code 4711.*call read_chat with channel "this thread".*Remark 39\./s);
  expect(question.tools).toContain("read_chat");
  await sees(thread, "passed over the older talk");
});

it("reads the thread that it is in when told to, and not its channel", async () => {
  const { chat, model, sees } = await startBot(await startDiscord(), { provider: "custom" });
  play(model, { "read up": [{ calls: [["read_chat", { channel: "this thread" }]] }, "Read."] });
  chat.say("ben", "a walrus in the channel");
  const { thread } = chat.mention("ana", "hello");
  await sees(thread, "Heard");
  chat.say("ben", "a narwhal in the thread", { thread });
  chat.mention("ana", "read up", { thread });
  await sees(thread, "Read.");
  expect(
    model.turns
      .at(-1)
      ?.results.join()
      .match(/walrus|narwhal/g),
  ).toEqual(["narwhal"]);
});

it("summarises all of the side talk when the chat cannot be read", async () => {
  const { summaries } = await askAfterSideTalk("off");
  expect(summaries.map(({ latest }) => latest).join()).toContain("Remark 20.");
});
