// Plain words, buttons and menus, through the real SDKs.
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { checkSlackBot } from "../../../src/cli/checks/platforms.ts";
import { isBusy } from "../../../src/core/thread/state.ts";
import { parseSettings } from "../../../src/settings/index.ts";
import { planOf } from "../../scenarios/plans.ts";
import { asked, never, play, reportResult } from "../../scenarios/script.ts";
import { article, startSite } from "../../scenarios/site.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { startBot } from "../bot.ts";
import { PLATFORMS } from "../connect.ts";

const WIDE = `Here.\n\n| Station | Notes |\n|---|--:|\n| =Rance | ${"a long note ".repeat(8)}[more](https://example.org/r) |\n\nThat is all.`;

async function start(chat, options = {}) {
  const ran: string[] = [];
  const shell = {
    name: "shell",
    description: "Run.",
    schema: z.object({ command: z.string() }),
    effect: "once",
    approval: ({ command }) => ({ command, language: "sh", sandboxed: true, network: "none" }),
    run: async ({ command }) => ({ text: `ran ${ran.push(command)}` }),
  };
  const bot = await startBot(chat, { provider: "custom", tools: [shell], ...options });
  /** Waits for a reply with this button, and for the record of what it refers to. */
  async function button(thread, label: string) {
    const reply = await eventually(
      label,
      () => chat.replies(thread).findLast(({ buttons }) => buttons.includes(label)),
      30_000,
    );
    const id = chat.name === "discord" ? `${thread.id}:${reply.id}` : reply.id;
    await eventually("its record", () => bot.services().records.get(`message:${id}`));
    return reply;
  }
  const noButtons = (thread) =>
    eventually("the buttons to go", () => chat.replies(thread).every(({ buttons }) => buttons.length === 0));
  return { ...bot, ran, button, noButtons };
}

describe.each(PLATFORMS)("on %s", (_, startChat) => {
  it("counts an approver's click once, after a restart, tells others who may, and reads in order", async () => {
    const { chat, model, sees, ran, button, noButtons, restart, transcript } = await start(await startChat());
    play(model, { tidy: [{ text: "The disk is full", calls: [["shell", { command: "rm old" }]] }, reportResult] });
    const { thread } = chat.mention("ana", "tidy");
    const request = await button(thread, "Approve");
    expect(request.buttons).toEqual(["Approve", "Deny", "Allow the rest too"]);
    await eventually("the refusal", await chat.press("ben", request, "Approve")).then((told) =>
      expect(told).toBe("Only Ana can decide that."),
    );
    for (const emoji of ["yes", "up"]) chat.react("ben", request, emoji);
    await sees(thread, "Ben: Only Ana can decide that.");

    await restart();
    await chat.press("ana", request, "Approve");
    await sees(thread, "Result: ran 1");
    expect(await eventually("a reply", await chat.press("ana", request, "Deny"))).toContain("already been decided");
    await noButtons(thread);
    expect(ran).toEqual(["rm old"]);
    expect(transcript(thread)).toMatch(
      /The disk is full\..*rm old.*no network access.*Approved by Ana.*Ran `rm old`: `ran 1`/s,
    );
    expect(transcript(thread).match(/Only Ana/g)).toHaveLength(1);
  });

  it("counts a click that comes before the bot has heard that its request was posted", async () => {
    const { chat, model, sees } = await start(await startChat());
    play(model, { tidy: [{ calls: [["shell", { command: "rm old" }]] }, reportResult] });
    chat.inject({ on: "post", kind: "lostReply" });
    const { thread } = chat.mention("ana", "tidy");
    const told = await chat.press("ana", await sees(thread, "may approve"), "Approve");
    await eventually("an effect", () => told() || chat.replies(thread).length > 1);
    expect(told()).toBe("");
    await sees(thread, "Result: ran 1");
  });

  it("stops a run and goes on with it by buttons, and says where it is meanwhile", async () => {
    const { chat, model, sees, button, noButtons, transcript } = await start(await startChat());
    model.script = never;
    const { thread } = chat.mention("ana", "/research tides");
    await sees(thread, "left: 9 cycles");
    await chat.press("ben", await button(thread, "Stop"), "Stop");
    await chat.press("ben", await button(thread, "Continue"), "Continue");
    await sees(thread, "Ben resumed");
    await button(thread, "Stop");
    expect(chat.replies(thread).flatMap(({ buttons }) => buttons)).toEqual(["Stop"]);
    chat.mention("ana", "clear", { thread });
    await noButtons(thread);
    expect(transcript(thread)).not.toMatch(/notes|library/);
  });

  it("shows a plan that needs approval first, writes it again when asked, and runs it on Start", async () => {
    const { chat, model, sees, ran, button, events } = await start(await startChat());
    model.script = ({ schema, latest }) =>
      schema
        ? { text: planOf(["s1", "shell", { command: latest.includes("use ls") ? "ls" : "du" }]) }
        : { text: "Finished." };
    const { thread } = chat.mention("ana", "/plan run du or ls");
    const first = await button(thread, "Start");
    chat.mention("ana", "use ls instead", { thread });
    await eventually("the second preview", async () => (await button(thread, "Start")).id !== first.id);
    expect((await events(thread)).filter((event) => event.type === "calls")).toEqual([]);
    chat.mention("ana", "sounds good!", { thread });
    await chat.press("ana", await button(thread, "Approve"), "Approve");
    await sees(thread, "Done: 1 of 1 steps");

    const declined = chat.mention("ana", "/plan run du again").thread;
    await button(declined, "Start");
    chat.mention("ana", "no, cancel", { thread: declined });
    await sees(declined, "Stopped by Ana");
    expect(ran).toEqual(["ls"]);
  });

  it("takes a typed yes for a confirmation, and sets another person's reminder at once, in their name", async () => {
    const { chat, model, sees, button } = await start(await startChat());
    model.script = never;
    const { thread } = chat.mention("ana", "remind me every Sunday to rest");
    await button(thread, "Confirm");
    chat.mention("ben", "remind me in 1 second to stretch", { thread });
    expect((await sees(thread, "Reminder: stretch")).pings).toEqual([chat.idOf("ben")]);
    chat.mention("ana", ":+1: yes please", { thread });
    await sees(thread, "I will remind Ana every Sunday");
    chat.mention("ben", "cancel my reminder", { thread });
    chat.mention("ben", "cancel that watch", { thread });
    chat.mention("ana", "cancel that reminder", { thread });
    await sees(thread, "Ana cancelled this reminder: rest");
  });

  it("digs in on a plain request once the asker confirms, and checks a finding again when it is disputed afterwards", async () => {
    const site = await startSite({
      "/a": article("Orlan barrage", "The Orlan barrage makes 240 megawatts."),
      "/b": article("Orlan barrage upgrade", "Since the upgrade the Orlan barrage makes 310 megawatts."),
    });
    const env = { ...site.searchable, RESEARCH_STYLE: "guided" };
    const chat = await startChat();
    const { model, sees, button } = await start(chat, { env: { ...env, APPROVERS: chat.idOf("ben") } });
    model.script = ({ schema, all }) => {
      const answer = `The Orlan barrage makes ${all.includes("was disputed") ? 310 : 240} megawatts.`;
      return { text: schema ? JSON.stringify({ answer }) : "No idea." };
    };
    const { thread } = chat.mention("ana", "How much power does the Orlan barrage make?");
    await sees(thread, "No idea.");
    chat.mention("ana", "dig into this properly", { thread });
    const question = await button(thread, "Cancel");
    expect(question.text).toContain(
      "Start research on “How much power does the Orlan barrage make?”, for up to 10 cycles",
    );
    expect(await eventually("the refusal", await chat.press("ben", question, "Confirm"))).toBe(
      "Only Ana can decide that.",
    );
    await chat.press("ana", question, "Confirm");
    expect((await sees(thread, "Sources")).text).toMatch(
      /240 megawatts\. (?:\[\[1\]\]\(http\S+\/a\)|<http\S+\/a\|\[1\]>)/,
    );

    await button(thread, "Dispute");
    await chat.press("ben", await sees(thread, "Finding #1"), "Dispute", "there was an upgrade");
    await sees(thread, "Ben disputes finding #1: there was an upgrade");
    await sees(thread, "now replaced by #2");
    expect((await chat.command("ben", "confirm", "2", { thread }))()).toContain("Finding #2 is confirmed.");
    expect((await chat.command("ana", "brief", "", { thread }))()).toMatch(/Findings.*#2.*310 megawatts.*👍 1/s);
  });

  it("reminds once, in the middle of a run and after a restart, and keeps one list of watches and reminders", async () => {
    const { chat, model, sees, button, noButtons, restart, transcript, services, idOf } = await start(
      await startChat(),
      { env: { RESEARCH_STYLE: "guided" } },
    );
    play(model, { wait: [{ calls: [["shell", { command: "sleep" }]] }] });
    const { thread } = chat.mention("ana", "remind me tomorrow at 9 Tokyo time to renew the domain");
    expect((await sees(thread, "I will remind Ana")).text).toMatch(
      /on \w+day .* at 09:00 \(Asia\/Tokyo\): renew the domain$/,
    );
    for (const request of [
      "tell us each Monday if tides change",
      "keep an eye on waves every Friday",
      "remind me every Sunday to rest",
    ]) {
      chat.mention("ana", request, { thread });
      await eventually("its question", () => chat.replies(thread).at(-1)?.buttons.includes("Cancel"));
      const question = await button(thread, "Cancel");
      expect(question.text).toMatch(/every \w+day at 09:00 \(Asia\/Tokyo\)/);
      await chat.press("ana", question, "Confirm");
      await eventually("the runs to end", async () => !isBusy(await services().threads.current(idOf(thread))));
      await noButtons(thread);
    }
    const list = async () => (await chat.command("ben", "watch", "list"))();
    expect(await list()).toMatch(
      /1\. tides change \(watch for Ana\), every Monday.*next <(?:t:|!date\^)\d+.*2\. waves.*3\. renew the domain \(reminder.*4\. rest/s,
    );
    for (const number of [4, 2, 1]) await chat.command("ben", "remind", `cancel ${number}`);
    expect(await list()).toMatch(/^1\. renew the domain[^\n]*$/);

    chat.mention("ana", "wait", { thread });
    await button(thread, "Approve");
    onTestFinished(() => void vi.useRealTimers());
    await restart(
      () => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2 * 86_400_000, shouldAdvanceTime: true }),
      { CATCH_UP_HOURS: "72" },
    );
    expect((await sees(thread, "Reminder: renew the domain (due")).pings).toEqual([chat.idOf("ana")]);
    expect(await list()).toContain("no reminder is set");
    expect(transcript(thread).match(/Reminder: /g)).toHaveLength(1);
  });

  it("answers about a message from its menu, in that message's thread", async () => {
    const { chat, model, sees } = await start(await startChat());
    const [first, second] = [
      chat.say("ben", "the launch moves to 14 March"),
      chat.say("ben", "tides come three times a day"),
    ];
    expect(
      await eventually("a reply", await chat.menu("ana", first, "Ask Threadwright", "is that a Friday")),
    ).toContain("Started");
    await sees(first.thread, "Heard: is that a Friday");
    expect((await asked(model, "a Friday")).all).toMatch(/Ben wrote this.*14 March/s);
    await chat.menu("ana", second, "Check this claim");
    await sees(second.thread, "tides come three times a day");
    const secret = chat.say("ben", "we are buying the Orlan barrage in May", { channel: "private" });
    await chat.menu("ana", secret, "Check this claim");
    await sees(secret.thread, "May I search the web for this?");
  });
});

describe("a table", () => {
  it("is Slack's own, with its links", async () => {
    const { chat, model, sees } = await start(await startSlack());
    model.script = () => ({ text: WIDE });
    const { thread } = chat.mention("ana", "compare");
    await sees(thread, "That is all.");
    expect(chat.replies(thread)[0]).toMatchObject({
      text: "Here.",
      table: [
        ["Station", "Notes"],
        ["=Rance", expect.stringContaining("<https://example.org/r|more>")],
      ],
    });
  });

  it("is a picture with the CSV on Discord when it is too wide, and rows of text where files are forbidden", async () => {
    const { chat, model, sees, transcript } = await start(await startDiscord());
    model.script = () => ({ text: WIDE });
    const { thread } = chat.mention("ana", "compare");
    await sees(thread, "That is all.");
    const [png, csv] = chat.replies(thread)[0].files;
    expect(png.bytes.subarray(1, 4).toString()).toBe("PNG");
    expect(csv.bytes.toString()).toMatch(
      /^\ufeffStation,Notes\r\n"'=Rance",a long.*more \(https:\/\/example.org\/r\)\r\n$/,
    );
    chat.revoked.add("AttachFiles");
    const second = chat.mention("ana", "compare").thread;
    await sees(second, "That is all.");
    expect(transcript(second)).toMatch(/Here\..*Station\S*: =Rance/s);
  });
});

describe("Slack's app", () => {
  it("reads no history for a new question, although Slack sends its mention twice", async () => {
    const chat = await startSlack();
    const { sees } = await start(chat);
    chat.mention("ana", "first");
    await sees(chat.mention("ana", "second").thread, "Heard: second");
    expect(chat.calls.map(({ method }) => method)).not.toContain("conversations.replies");
  });

  it("shows a person their runs and reminders on its Home tab, in their profile's zone, and nobody else's", async () => {
    const chat = await startSlack();
    chat.traits[chat.idOf("ana")] = { tz: "America/Chicago" };
    const { model, sees } = await start(chat);
    model.script = never;
    await sees(chat.mention("ana", "/remind Friday at 9 to renew the domain").thread, "at 09:00 (America/Chicago)");
    await sees(chat.mention("ana", "/research tides").thread, "Working");
    const [ana, ben] = await Promise.all(
      ["ana", "ben"].map((user) => {
        chat.emit({ type: "app_home_opened", user: chat.idOf(user), tab: "home", channel: "D1" });
        return eventually("the page", () => JSON.stringify(chat.views.homes.get(chat.idOf(user))));
      }),
    );
    expect(ana).toMatch(/Your runs.*⏳ tides.*renew the domain.*what did we decide/);
    expect(ben).toMatch(/Your runs\*\\nNone.*reminders\*\\nNone/);
  });

  it("shows no buttons when it comes from the older manifest, and doctor says what to add", async () => {
    const chat = await startSlack();
    chat.views.hasHome = false;
    const { model, sees, ran } = await start(chat);
    play(model, { tidy: [{ calls: [["shell", { command: "rm old" }]] }, reportResult] });
    const { thread } = chat.mention("ana", "tidy");
    const request = await sees(thread, "may approve");
    await eventually("its reactions", () => chat.reactionsOn(request).includes("no"));
    chat.react("ana", request, "yes");
    await sees(thread, "Result: ran 1");
    expect([ran, chat.calls.filter(({ args }) => args.blocks?.includes("button"))]).toEqual([["rm old"], []]);
    expect(await checkSlackBot(parseSettings(chat.env))).toMatchObject({
      level: "warn",
      text: expect.stringContaining("`interactivity`"),
    });
  });
});
