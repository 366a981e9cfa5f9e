import { expect, it } from "vitest";
import { startBot } from "../chat/bot.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";

it("erases a query's result with the message that brought its file", async () => {
  const { chat, model, sees, events, services } = await startBot(await startDiscord(), { provider: "custom" });
  model.script = ({ schema }) => ({ text: schema ? '{"sql": "SELECT * FROM pay"}' : "Fine." });
  const { thread } = chat.mention("ana", "hello");
  await sees(thread, "Fine.");
  const files = [{ name: "pay.csv", bytes: Buffer.from("name,salary\nNarwhal,91500\nWalrus,48200") }];
  const sent = chat.mention("ana", "What did we pay as salary?", { thread, files });
  await sees(thread, "Narwhal");
  const { key } = (await events(thread)).findLast(({ type }) => type === "source");
  expect(await services().records.get(key)).toContain("91500");

  chat.remove(sent);
  await eventually("the erasure", async () => (await events(thread)).some(({ type }) => type === "erased"));
  expect(await services().records.get(key)).toBeUndefined();
  expect((await events(thread)).find(({ type }) => type === "result").text).toBe("(deleted)");
});
