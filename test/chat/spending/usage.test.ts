import { describe, expect, it } from "vitest";
import { startAgent } from "../../scenarios/in-process.ts";
import type { ChatStandIn, User } from "../../stand-ins/chat.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { startBot } from "../bot.ts";

describe.each([
  ["Discord", startDiscord],
  ["Slack", startSlack],
])("usage on %s", (_, start) => {
  it("shows people their own figures, and everyone's only to an approver, in private", async () => {
    const chat: ChatStandIn = await start();
    const env = { APPROVERS: chat.reviewersRole, USER_DAILY_TOKENS: "900000", CHANNEL_DAILY_TOKENS: "800000" };
    const { sees, services } = await startBot(chat, { env, provider: "custom" });
    const [ana, ben] = [chat.mention("ana", "hello"), chat.mention("ben", "hello", { channel: "other" })];
    await Promise.all([ana, ben].map(({ thread }) => sees(thread, "Heard")));
    await eventually("both replies", async () => (await services().journal.spending(0)).length === 2);
    async function use(user: User, argument: string, last: string) {
      const read = await chat.command(user, "usage", argument);
      await eventually(last, () => read().includes(last));
      return read();
    }

    const { tokens } = await services().journal.spentSince("person", chat.idOf("ana"), 0);
    const own = await use("ana", "", "not known");
    expect(own).toContain(`${tokens.toLocaleString("en-US")} tokens, cost unknown. Daily cap: 0% of 900,000 tokens`);
    expect(own).toContain("0% of 800,000 tokens");
    expect(own).not.toMatch(/Everyone|Ben|person_id/i);
    expect(await use("ana", "csv", "APPROVERS")).not.toContain("person_id");

    const all = await use("ben", "", "person_id");
    expect(all).toMatch(
      new RegExp(`Ana,${chat.idOf("ana")},#general,${chat.channelId("general")},custom/.*,${tokens},,`, "i"),
    );
    expect(all).toMatch(/Everyone, this month.*#other/s);

    const typed = chat.mention("ben", "usage", { thread: ben.thread });
    if (chat.name === "slack") await eventually("a whisper", () => chat.whispers("ben").join().includes("Everyone"));
    else {
      const { text, files } = await sees(typed.thread, "only your figures");
      expect({ text, files }).toEqual({ text: expect.not.stringMatching(/Ana|Everyone,|% of 800/), files: [] });
    }

    services().access.approvers.length = 0;
    expect(await use("ben", "", "APPROVERS")).not.toContain("Everyone,");
  });
});

it("takes whoever is at the terminal for the operator, and prints the CSV alone on request", async () => {
  const agent = await startAgent();
  expect(await agent.say("/usage")).toContain("Nobody has spent anything");
  agent.replies(["Hello."]);
  await agent.say("hello");
  expect(await agent.send("/usage")).toEqual({ text: expect.stringMatching(/\| Ana \|.*\| terminal \|/s), file: "" });
  expect(await agent.send("/usage CSV")).toEqual({ text: "", file: expect.stringContaining("Ana,local,terminal") });
  expect(await agent.say("/usage march")).toContain("the one word `csv`");
});
