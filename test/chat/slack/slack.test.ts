import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { CommandReply, Inbox, Incoming, IncomingReaction, Invocation, Post } from "../../../src/chat/platform.ts";
import { GROUP_SCOPE, REQUIRED_SCOPES } from "../../../src/chat/slack/client.ts";
import { withInertLinks } from "../../../src/chat/slack/markup.ts";
import { createSlack } from "../../../src/chat/slack/platform.ts";
import { UserError } from "../../../src/core/errors.ts";
import { parseSettings } from "../../../src/settings/index.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { permalink, REVIEWERS } from "../../stand-ins/slack-workspace.ts";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const file = { name: "notes.txt", bytes: Buffer.from("the notes") };
const post = (text: string, more?: Partial<Post>): Post => ({
  text,
  view: { kind: "answer", text },
  tag: "tag-1",
  silent: false,
  ...more,
});

async function prepare(env: Record<string, string> = {}, http = false) {
  const slack = await startSlack({ http });
  const platform = createSlack(parseSettings(slack.env, env), log);
  const got = { messages: [] as Incoming[], reactions: [] as IncomingReaction[], commands: [] as Invocation[] };
  const answer = vi.fn(async (): Promise<CommandReply> => ({ text: "Done." }));
  const inbox: Inbox = {
    commands: [
      { name: "ask", description: "Asks", thread: "new" },
      { name: "history", description: "Shows", thread: "latest" },
    ],
    message: async (message) => void got.messages.push(message),
    edited: async () => {},
    deleted: async () => {},
    threadDeleted: async () => {},
    reaction: async (reaction) => void got.reactions.push(reaction),
    command(invocation) {
      got.commands.push(invocation);
      return answer();
    },
  };
  onTestFinished(async () => {
    await platform.stop();
    slack.close();
    expect(slack.violations).toEqual([]);
  });
  const heard = (text: string) => eventually(text, () => got.messages.find((message) => message.text === text));
  const callsOf = (method: string) => slack.calls.filter((call) => call.method === method);
  return { slack, platform, inbox, got, answer, heard, callsOf };
}

async function start(env: Record<string, string> = {}, http = false) {
  const world = await prepare(env, http);
  const { slack, platform } = world;
  if (http) {
    const server = createServer(platform.handleRequest).listen(Number(slack.env.PORT), "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => server.close().closeAllConnections());
  }
  await platform.start(world.inbox);
  await eventually("a connection", slack.connected);
  const { thread } = slack.say("ana", "the first message");
  const to = {
    platform: "slack",
    server: "T0TEAM",
    channel: thread.channel,
    thread: thread.id,
    visibility: "public" as const,
    title: "",
  };
  return { ...world, thread, to };
}

describe("starting", () => {
  it.each([
    [{ SLACK_BOT_TOKEN: "xoxb-wrong" }, /SLACK_BOT_TOKEN \(invalid_auth\).*OAuth & Permissions/],
    [{ SLACK_APP_TOKEN: "xapp-wrong" }, /SLACK_APP_TOKEN \(invalid_auth\).*connections:write/],
    [{ SLACK_APP_TOKEN: "xoxb-stand-in" }, /SLACK_APP_TOKEN \(not_allowed_token_type\)/],
  ])("names the fix for %o", async (env, message) => {
    const { platform, inbox } = await prepare(env);
    const error = await platform.start(inbox).catch((error) => error);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(message);
  });

  it("asks for a way to receive events", async () => {
    const { slack, inbox } = await prepare();
    const platform = createSlack(parseSettings({ ...slack.env, SLACK_APP_TOKEN: "" }), log);
    await expect(platform.start(inbox)).rejects.toThrow(/SLACK_APP_TOKEN.*SLACK_SIGNING_SECRET and PORT/);
  });

  it("lists the missing scopes, and does not blame the token for an outage", async () => {
    const { slack, platform, inbox } = await prepare({ APPROVERS: REVIEWERS });
    slack.inject({ on: "any", kind: "500" });
    await expect(platform.start(inbox)).rejects.toThrow("Could not reach Slack");
    slack.scopes.delete("reactions:read");
    slack.scopes.delete(GROUP_SCOPE);
    await expect(platform.start(inbox)).rejects.toThrow(/reactions:read, usergroups:read.*reinstall/);
  });

  it("ships a manifest with exactly the scopes that start-up checks", () => {
    const manifest = JSON.parse(readFileSync("slack-manifest.json", "utf8"));
    expect(manifest.oauth_config.scopes.bot).toEqual([...REQUIRED_SCOPES, GROUP_SCOPE].sort());
  });

  it.each([undefined, "refresh_requested"])("reconnects through failures after a disconnect (%s)", async (reason) => {
    const { slack, heard, callsOf } = await start();
    slack.inject({ on: "any", kind: "500", times: 2 });
    slack.disconnect(reason);
    await eventually("a new connection", () => callsOf("apps.connections.open").length === 4 && slack.connected());
    slack.mention("ana", "still there?");
    expect((await heard("still there?")).toBot).toBe(true);
  });

  it("refuses unsigned HTTP events and other methods", async () => {
    const { slack } = await start({}, true);
    const url = `http://127.0.0.1:${slack.env.PORT}/slack/events`;
    expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(401);
    expect((await fetch(url)).status).toBe(404);
  });
});

describe.each([
  ["Socket Mode", false],
  ["HTTP", true],
])("events over %s", (_, http) => {
  it("gives one mention the same shape in both events and in a retry", async () => {
    const { slack, got } = await start({}, http);
    const sent = slack.mention("ana", "is 1 < 2 && &lt; an entity?");
    slack.redeliver(sent);
    await eventually("four events", () => got.messages.length === 4);
    for (const message of got.messages) {
      expect(message).toMatchObject({
        id: sent.id,
        text: "is 1 < 2 && &lt; an entity?",
        toBot: true,
        author: { id: slack.idOf("ana"), name: "Ana", roles: [] },
        place: { platform: "slack", channel: sent.thread.channel, thread: sent.thread.id, visibility: "public" },
      });
    }
  });

  it("keeps a channel's order across a slow look-up", async () => {
    const { slack, got, heard, thread } = await start({}, http);
    slack.say("ana", "one", { thread });
    await heard("one");
    slack.inject({ on: "any", kind: "slow", ms: 150 });
    slack.say("ben", "two", { thread });
    slack.say("ana", "three", { thread });
    await heard("three");
    expect(got.messages.map(({ text }) => text)).toEqual(["one", "two", "three"]);
  });

  it("acknowledges a slow command, and passes messages on meanwhile", async () => {
    const { slack, got, answer, heard, thread } = await start({}, http);
    answer.mockImplementation(async () => ({ text: (await heard("meanwhile")).text }));
    const reply = slack.command("ana", "history", "", { thread });
    await eventually("the command", () => got.commands.length);
    slack.say("ben", "meanwhile", { thread });
    expect((await reply)()).toBe("meanwhile");
    expect(got.commands[0]).toMatchObject({ name: "history", argument: "", place: { thread: thread.id } });
  });
});

describe("messages and reactions", () => {
  it("passes on people's subtypes and a bot's words, and as new messages no edits, system messages or channel talk", async () => {
    const { slack, platform, got, heard, thread, to } = await start();
    slack.mention("otherBot", "from a bot", { thread });
    slack.edit(slack.say("ana", "channel talk"), "edited");
    await platform.edit(await platform.post(to, post("own")), post("own, edited"));
    const base = {
      type: "message",
      channel: thread.channel,
      thread_ts: thread.id,
      user: slack.idOf("ana"),
      ts: "1.000001",
    };
    slack.emit({ ...base, type: "app_mention", text: `<@${slack.botId}> edited`, edited: { ts: "2.000001" } });
    for (const subtype of ["channel_join", "file_share", "thread_broadcast"])
      slack.emit({ ...base, subtype, text: subtype });
    await heard("thread_broadcast");
    expect(got.messages.map(({ text, toBot }) => [text, toBot])).toEqual([
      // Slack reports a mention twice.
      ["from a bot", false],
      ["from a bot", false],
      ["file_share", false],
      ["thread_broadcast", false],
    ]);
  });

  it("opens a thread on a DM, and tells private channels from public ones", async () => {
    const { slack, heard } = await start();
    const direct = slack.say("ana", "direct", { channel: "direct" });
    slack.mention("ana", "private", { channel: "private" });
    expect(await heard("direct")).toMatchObject({
      toBot: true,
      place: { thread: direct.thread.id, visibility: "direct" },
    });
    expect((await heard("private")).place.visibility).toBe("private");
  });

  it("keeps a message, with cautious answers, when look-ups fail", async () => {
    const { slack, heard, thread } = await start({ APPROVERS: REVIEWERS });
    slack.say("ana", "before", { thread });
    await heard("before");
    slack.inject({ on: "any", kind: "500", times: 2 });
    slack.say("ben", "during", { thread });
    slack.say("ben", "after", { thread });
    expect(await heard("during")).toMatchObject({ author: { name: "U0BEN", roles: [REVIEWERS] } });
    expect(await heard("after")).toMatchObject({
      author: { name: "Ben", roles: [REVIEWERS] },
      place: { visibility: "public" },
    });
  });

  it("unwraps Slack's markup, and looks each name up once and no group unasked", async () => {
    const { slack, got, thread, callsOf } = await start();
    const markup = `<@U0BEN> <@U0BOT> <@U0BEN> <#C0OTHER|> <!here> <!subteam^${REVIEWERS}> <http://a.example|a.example> <https://b.example?x=1&amp;y=2|docs> <mailto:a@b.example|a@b.example> &lt;@U0ANA&gt;`;
    slack.sayRaw("ben", markup, { thread });
    const message = await eventually("the message", () => got.messages[0]);
    expect(message.text).toBe(
      "@Ben @Ben #other @here @reviewers a.example docs (https://b.example?x=1&y=2) a@b.example <@U0ANA>",
    );
    expect(callsOf("users.info")).toHaveLength(1);
    expect(callsOf("usergroups.users.list")).toEqual([]);
  });

  it("reads the last hundred things that were said earlier, across pages", async () => {
    const { slack, heard, thread } = await start();
    slack.say("otherBot", "noise", { thread });
    for (let n = 0; n < 110; n++) slack.say("ben", `note ${n}`, { thread });
    const texts = async (text: string) => (await (await heard(text)).earlier()).map((message) => message.text);
    expect(await texts("note 1")).toEqual(["the first message", "noise", "note 0"]);
    expect(await texts("note 105")).toEqual(Array.from({ length: 100 }, (_, n) => `note ${n + 5}`));
  });

  it("reads reactions in any skin tone, with groups, and never a bot's", async () => {
    const { slack, platform, got, to } = await start({ APPROVERS: REVIEWERS });
    const id = await platform.post(to, post("May I?"));
    await platform.react(id, "yes");
    await platform.react(id, "yes");
    slack.react("otherBot", { id }, "yes");
    slack.react("ana", { id }, "party");
    slack.react("ben", { id }, "upWithSkinTone");
    slack.emit({
      type: "reaction_added",
      user: "U0ANA",
      reaction: "thumbsdown",
      item: { channel: to.channel, ts: id.split(":")[1] },
    });
    await eventually("two reactions", () => got.reactions.length === 2);
    expect(got.reactions).toEqual([
      { message: id, reaction: "up", by: { id: "U0BEN", name: "Ben", roles: [REVIEWERS] } },
      { message: id, reaction: "down", by: { id: "U0ANA", name: "Ana", roles: [] } },
    ]);
    expect(slack.reactionsOn({ id })).toEqual(["yes"]);
  });
});

describe("sending", () => {
  it("pings only the mention, and lets no link unfurl in a post or an edit", async () => {
    const { slack, platform, thread, to } = await start();
    const [text = ""] = platform.layout("<!here> <@U0BEN> [docs](https://a.example/x) and `curl https://b.example`");
    const id = await platform.post(to, post(text, { mention: "U0ANA" }));
    await platform.edit(id, post(text, { mention: "U0ANA" }));
    expect(slack.replies(thread)).toMatchObject([{ id, pings: ["U0ANA"] }]);
    expect(slack.replies(thread)[0]?.text).toContain("docs `https://a.example/x` and `curl https://b.example`");
  });

  it("leaves no address outside code in an edit, whatever backticks surround it", () => {
    const parts = fc.constantFrom(
      "`",
      "```",
      "\n",
      " ",
      "a",
      "https://a.example",
      "<https://b.example|https://c.example>",
      "<https://d.example|d>",
    );
    fc.assert(
      fc.property(fc.array(parts), (pieces) => {
        expect(withInertLinks(pieces.join("")).replace(/```[\s\S]*?```|`[^`\n]+`/g, "")).not.toContain("https://");
      }),
      { seed: 1, numRuns: 2000 },
    );
    expect(withInertLinks("<https://d.example|d>")).toBe("d `https://d.example`");
  });

  it.each([
    ["post", "lostReply"],
    ["post", "reset"],
    ["upload", "lostReply"],
    ["upload", "500"],
  ] as const)("sends text and files once after a fault on %s (%s) and a restart", async (on, kind) => {
    const { slack, platform, inbox, thread, to } = await start();
    await platform.post(to, post("an earlier one", { tag: "tag-0", files: [file] }));
    for (let n = 0; n < 20; n++) slack.say("ben", "filler", { thread });
    slack.inject({ on, kind });
    const triedAt = Date.now();
    await expect(platform.post(to, post("once", { files: [file] }))).rejects.toMatchObject({ kind: "temporary" });
    await platform.stop();
    const restarted = createSlack(parseSettings(slack.env), log);
    await restarted.start(inbox);
    const id = await restarted.post(to, post("once", { files: [file], triedAt }));
    await restarted.stop();
    expect(slack.replies(thread).slice(2)).toMatchObject([{ files: [file] }, { id, text: "once" }]);
  });

  it("reports a rate limit with its wait, and holds no other call up", async () => {
    const { slack, platform, thread, to } = await start();
    slack.inject({ on: "post", kind: "429", ms: 600_000 });
    const limited = post("limited", { files: [file] });
    await expect(platform.post(to, limited)).rejects.toMatchObject({ kind: "temporary", retryAfterMs: 600_000 });
    await platform.post(to, limited);
    expect(slack.replies(thread)).toMatchObject([{ files: [file] }, { text: "limited" }]);
  });

  it("tells a missing message from a closed channel and from refused content", async () => {
    const { slack, platform, to } = await start();
    const id = await platform.post(to, post("brief"));
    await expect(platform.edit(id, post("x".repeat(4001)))).rejects.toMatchObject({ kind: "rejected" });
    await platform.delete(id);
    await expect(platform.edit(id, post("late"))).rejects.toMatchObject({ kind: "missing" });
    slack.inject({ on: "post", kind: "forbidden" });
    await expect(platform.post(to, post("no"))).rejects.toMatchObject({ kind: "closed" });
  });

  it("renews its status only after a post or a minute, and shrugs off a failure", async () => {
    const { slack, platform, thread, to, callsOf } = await start();
    await platform.showWorking(to, true);
    await platform.showWorking(to, true);
    expect(slack.workingSignals(thread)).toBe(1);
    await platform.post(to, post("a step"));
    await platform.showWorking(to, true);
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 61_000);
    await platform.showWorking(to, true).finally(() => clock.mockRestore());
    expect(slack.workingSignals(thread)).toBe(3);
    slack.inject({ on: "any", kind: "500" });
    await platform.showWorking(to, false);
    expect(callsOf("assistant.threads.setStatus").at(-1)?.args.status).toBe("");
  });
});

describe("commands", () => {
  it("finds the thread in a link to a reply, and treats a bare /agent as help", async () => {
    const { slack, got, thread } = await start();
    const link = `${permalink(thread.channel, "1999999999.000001")}?cid=${thread.channel}&amp;thread_ts=${thread.id}`;
    for (const text of [`History a &amp; b <${link}|that reply>`, `history ${link}`, ""])
      await slack.commandRaw("ana", text);
    expect(got.commands.map(({ name, argument, place }) => [name, argument, place.thread])).toEqual([
      ["history", "a & b", thread.id],
      ["history", "", thread.id],
      ["help", "", undefined],
    ]);
  });

  it("refuses a thread of another channel, but lets a question quote one", async () => {
    const { slack, got } = await start();
    const { thread } = slack.say("ana", "secret", { channel: "private" });
    const link = permalink(thread.channel, thread.id);
    expect((await slack.command("ben", "history", link))()).toContain("another channel");
    await slack.command("ben", "ask", `what is ${link}`);
    expect(got.commands.map(({ argument, place }) => [argument, place.thread])).toEqual([
      [`what is ${link}`, undefined],
    ]);
  });

  it("announces in the channel, and links to the thread there", async () => {
    const { slack, got } = await start();
    await slack.command("ana", "ask", "why?");
    const { announce, linkTo, place } = await eventually("the command", () => got.commands[0]);
    const { id, thread } = await announce("Ana asks: why?");
    expect(slack.channelPosts("general")).toMatchObject([{ id, text: "Ana asks: why?", thread: { id: thread } }]);
    expect(linkTo({ ...place, thread })).toBe(permalink(place.channel, thread));
  });

  it("sends a private reply's files, and the whole of a long one, to the caller alone", async () => {
    const { slack, answer, heard, thread } = await start();
    const text = `${"A long paragraph.\n\n".repeat(2000)}The end.`;
    answer.mockResolvedValue({ text, files: [file] });
    const reply = await slack.command("ana", "history", "", { thread });
    await eventually("the note", () => reply().includes("in a direct message"));
    expect(slack.whispers("ana")).toEqual([text, "the notes"]);

    slack.mention("ben", "history");
    await (await heard("history")).respond({ text: "Here.", files: [file] });
    expect(slack.whispers("ben")).toEqual(["the notes", "Here.", "I sent you `notes.txt` in a direct message."]);
    expect([...slack.replies(thread), ...slack.channelPosts("general")]).toEqual([]);
  });
});
