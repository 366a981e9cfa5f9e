import { expect, it } from "vitest";
import { parseSettings } from "../../../src/settings/index.ts";
import { openStore } from "../../../src/store/index.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startBot } from "../bot.ts";

// The word lies past the first record's worth of text, and far from the ends, which the model is shown.
const BEFORE = " ".repeat(510_000);
const TEXT = `Minutes.${BEFORE}The narwhal was seen twice.${" ".repeat(50_000)}End.`;

it("stores a long file once however often it is read, and erases all of it with its message", async () => {
  const { chat, model, folder, events, observe } = await startBot(await startDiscord(), { provider: "custom" });
  const store = await openStore(parseSettings({ DATA_DIR: folder }), {});
  const records = (pattern: string) => store.sql("SELECT key FROM keyv WHERE value LIKE ?1", pattern);
  const sent = chat.mention("ana", "keep this", { files: [{ name: "minutes.txt", bytes: Buffer.from(TEXT) }] });
  const { thread } = sent;
  await eventually("the file", () => model.turns.length > 0);
  async function call(name: string, args: object) {
    const results = async () => (await events(thread)).filter(({ type }) => type === "result");
    const before = (await results()).length;
    await observe("ana", [name, args], { thread });
    return eventually("a result", async () => (await results())[before]);
  }

  await call("read_file", { path: "minutes.txt" });
  const { callId, text } = await call("read_file", { path: "minutes.txt" });
  expect(text).toMatch(/^\[1\] minutes.txt\nMinutes\./);
  const from = `[1] minutes.txt\nMinutes.${BEFORE}`.length;
  expect(await records("%narwhal%")).toHaveLength(1);
  expect((await call("read_more", { id: callId, from })).text).toMatch(/^The narwhal was seen twice\./);

  chat.remove(sent);
  await eventually("the erasure", async () => (await events(thread)).some(({ type }) => type === "erased"));
  expect(await store.sql("SELECT key FROM keyv WHERE key LIKE '%:source:%' OR key LIKE '%:whole:%'")).toEqual([]);
  await store.close();
});
