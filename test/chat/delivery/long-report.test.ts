import { expect, it } from "vitest";
import { asAttachment } from "../../../src/chat/delivery/long-report.ts";
import { UserError } from "../../../src/core/errors.ts";
import { planOf } from "../../scenarios/plans.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { startBot } from "../bot.ts";

const BODY = `## Detail\n\n${"The tide comes in and goes out again. ".repeat(110)}Finis.`;
const report = { request: "how do tides work?", at: 0 };
const made = async (_: string, name: string) => ({ bytes: Buffer.from(name), leftOut: [] });
const attached = (text: string, make = made) => asAttachment({ kind: "answer", text, report }, "t", make);

it("opens with the answer and its sources, and tells of the warnings further down", async () => {
  const sources = "**Sources**\n- [1] One <https://a.example/>\n- [2] Two <https://b.example/>";
  const text = `The moon does it [2].\n\n${BODY} It is so [1] (⚠️ not found in the source).\n\n⚠️ It was cut off.\n\n${sources}`;
  expect(await attached(text)).toMatchObject({
    file: { name: "how-do-tides-work.pdf" },
    opening:
      "The moon does it [2].\n\n⚠️ It was cut off.\n\n- [2] Two <https://b.example/>\n\n📄 The whole report is attached. The citation check marked 1 place in it with ⚠️.",
  });
  expect((await attached(BODY)).opening).toMatch(/^## Detail\n\nThe tide.{700,900}again\.\n\n📄/);
});

it("leaves a short report, and a long answer to a plain question, as they are", async () => {
  expect(await attached("The moon does it.")).toBeUndefined();
  expect(await asAttachment({ kind: "answer", text: BODY }, "t", made)).toBeUndefined();
});

it("falls back on Word where the PDF is refused", async () => {
  const noPdf = (thread, name) => (name.endsWith(".pdf") ? Promise.reject(new UserError("No.")) : made(thread, name));
  expect((await attached(BODY, noPdf)).file.name).toBe("how-do-tides-work.docx");
});

async function planned(chat: Parameters<typeof startBot>[0]) {
  const bot = await startBot(chat);
  const plan = planOf(["s1", "calculate", { expression: "1 + 1" }]);
  bot.model.script = ({ schema }) => ({ text: schema ? plan : `The moon does it.\n\n${BODY}` });
  return bot;
}

it("is posted as its opening with a PDF, and `brief` gives a document too", async () => {
  const { chat, transcript, sees } = await planned(await startSlack());
  const { thread } = chat.mention("ana", "/plan explain tides");
  const file = (name: string) =>
    eventually(
      name,
      () =>
        [...chat.replies(thread), ...chat.directPosts("ana")]
          .flatMap(({ files }) => files)
          .find((one) => one.name === name)?.bytes,
    );
  expect((await sees(thread, "The whole report is attached.")).text).toMatch(/^The moon does it\./);
  expect(String(await file("explain-tides.pdf"))).toMatch(/^%PDF/);
  expect(transcript(thread)).not.toContain("Finis");
  chat.mention("ana", "/brief docx", { thread });
  expect(String(await file("explain-tides.docx"))).toMatch(/^PK/);
});

it("is posted whole where files are forbidden", async () => {
  const { chat, transcript, sees } = await planned(await startDiscord());
  chat.revoked.add("AttachFiles");
  const { thread } = chat.mention("ana", "/plan explain tides");
  await sees(thread, "Finis.");
  expect(transcript(thread)).not.toContain("attached");
});
