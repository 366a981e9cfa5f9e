import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import { asked, echo, gate, play, reportResult, search, turnsWith } from "./script.ts";
import { createWorld, PLATFORMS } from "./world.ts";

const searches = (count: number) => Array.from({ length: count }, (_, index) => search(`query-${index + 1}.`));

describe.each(PLATFORMS)("a thread on %s", (platform) => {
  it("acts when it is addressed, once, and takes everything else as context", async () => {
    const { chat, model, start, sees, transcript } = await createWorld(platform);
    const busy = gate();
    play(model, { "take your time": [() => busy.opened.then(() => search("tides")), echo] });
    const opening = chat.say("ben", "the launch is on Tuesday");
    chat.say("ana", "in Lisbon", opening);
    await start();

    const ignored = [chat.say("ana", "just chatting"), chat.mention("otherBot", "beep boop")];
    const first = chat.mention("ana", "first question");
    await sees(first.thread, "Heard: first question");
    expect((await asked(model, "first question")).all).toMatch(/Ana.*\d{4}-\d\d-\d\d/);
    chat.redeliver(first);
    chat.say("ana", "alone with you", first);
    await sees(first.thread, "Heard: alone with you");
    expect(turnsWith(model, "first question")).toHaveLength(2);

    chat.say("ben", "an aside", first);
    await sees(first.thread, "mention me");
    chat.say("ana", "another aside", first);
    chat.mention("otherBot", "beep boop", first);
    chat.mention("ben", "sum it up", first);
    await sees(first.thread, "Heard: sum it up");
    expect((await asked(model, "sum it up")).latest).toMatch(/Ben.*\nan aside\n+.*Ana.*\nanother aside\n/);
    expect(chat.replies(first.thread)).toHaveLength(4);

    chat.mention("ana", "when and where?", opening);
    await sees(opening.thread, "Heard: when and where?");
    const joined = await asked(model, "when and where?");
    expect(joined.all).toMatch(/Ben.*\nthe launch is on Tuesday\n+.*Ana.*\nin Lisbon/);
    expect(joined.all).not.toContain("first question");

    await sees(chat.say("ben", "between us", { channel: "direct" }).thread, "Heard: between us");

    const slow = chat.mention("ana", "take your time");
    await eventually("👀", () => chat.reactionsOn(slow).includes("seen"));
    await eventually("the working sign", () => chat.workingSignals(slow.thread));
    await asked(model, "take your time");
    const late = chat.mention("ana", "and in metres", slow);
    await eventually("👀", () => chat.reactionsOn(late).includes("seen"));
    busy.open();
    await sees(slow.thread, "Heard: and in metres");
    const roles = turnsWith(model, "take your time").map(({ messages }) => messages.map(({ role }) => role).join());
    expect(roles).toEqual(["user", "user,assistant,tool,user"]);

    expect(ignored.map(({ thread }) => transcript(thread))).toEqual(["", ""]);
    expect(model.turns.filter(({ latest }) => /(beep boop|just chatting)$/.test(latest))).toEqual([]);
  });

  it("shows every step and streams a draft, and outlives a failing tool or model", async () => {
    const { chat, model, start, sees, transcript } = await createWorld(platform, {
      env: { MAX_STEPS: "12", MODEL_CONCURRENCY: "8" },
    });
    const streaming = gate();
    async function* paused(before: string, after: string) {
      yield before;
      await streaming.opened;
      yield after;
    }
    play(model, {
      "two at once": [
        {
          text: "I need both.",
          calls: [
            ["calculate", { expression: "2^70" }],
            ["web_search", { query: "tides" }],
          ],
        },
        "Both are in.",
      ],
      "bad sum": [{ calls: [["calculate", { expression: "2 +* (" }]] }, reportResult],
      "never stop": [...searches(12), "My best so far."],
      "stream an answer": [{ chunks: paused("See https://example.org/draft and ", "that is all.") }],
      "stream a thought": [{ ...search("moon"), chunks: paused("Let me look ", "that up.") }, "Looked."],
      "are you there": [{ status: 400, error: "the model is unloaded" }],
      "and now": ["Back again."],
    });
    await start();
    const ask = (text: string) => chat.mention("ana", text).thread;
    const [both, bad, endless, down] = [ask("two at once"), ask("bad sum"), ask("never stop"), ask("are you there")];
    const [answer, thought] = [ask("stream an answer"), ask("stream a thought")];

    const [draft, thoughtDraft] = [await sees(answer, "See "), await sees(thought, "Let me look")];
    streaming.open();
    expect(draft?.text).not.toContain("https://example.org");
    expect(draft?.silent).not.toBe(false);
    await eventually("the draft to go", () => chat.replies(answer).every(({ id }) => id !== draft?.id));
    expect(chat.replies(answer)).toMatchObject([{ versions: [expect.stringContaining("https://example.org/draft")] }]);
    await sees(thought, "Looked.");
    expect(await sees(thought, "moon")).toMatchObject({ id: thoughtDraft?.id });

    expect((await sees(both, "Both are in."))?.silent).not.toBe(true);
    const [step] = chat.replies(both);
    expect(step?.text).toMatch(/I need both.*2\^70.*1180591620717411303424.*Searched .tides.: 1 result/s);
    expect(step?.silent).not.toBe(false);
    await sees(bad, "Result: Error from calculate:");

    expect((await sees(endless, "My best so far."))?.text).toContain("limit of 12 steps");
    const numbers = chat.replies(endless).map(({ text }) => text.match(/query-\d+/g) ?? []);
    expect(numbers.flat()).toEqual(Array.from({ length: 12 }, (_, index) => `query-${index + 1}`));
    expect(numbers.at(-2)).toEqual(expect.arrayContaining(["query-11", "query-12"]));

    await sees(down, "the model is unloaded");
    expect(transcript(down)).not.toMatch(/\n\s+at /);
    chat.say("ana", "and now", { thread: down });
    await sees(down, "Back again.");
  });

  it("lays out long text, Markdown and tables without loss, and pings nobody", async () => {
    const world = await createWorld(platform);
    const { chat, model, sees, transcript } = world;
    const pings = `@everyone <@&42> <!here> <!channel> <@${chat.idOf("ben")}>`;
    world.search.results = [
      { title: "<!here> launch notes", url: `${world.search.SEARXNG_URL}/notes`, snippet: pings },
    ];
    const lines = Array.from({ length: 350 }, (_, index) => `print("line ${index + 1000}")`);
    const rows = Array.from({ length: 12 }, (_, row) => `| item${row} | ${row} | north | south |`);
    const texts = {
      "one over": "q".repeat(2001),
      emoji: `q${"😀".repeat(2500)}`,
      code: `\`\`\`python\n${lines.join("\n")}\n\`\`\``,
      "long tag": `\`\`\`${"z".repeat(1900)}\n${lines.slice(0, 30).join("\n")}\n\`\`\``,
      markup: "**Q3** [note](https://example.org/a_(b)?x=1&y=2) beside `**k**`",
      table: ["| Name | N | From | To |", "|-|-|-|-|", ...rows, "| [doc](https://example.org/doc) | 1 | a | b |"].join(
        "\n",
      ),
    };
    play(model, {
      ...Object.fromEntries(Object.entries(texts).map(([cue, text]) => [cue, [`${text}\n\nThe end.`]])),
      shout: [search(pings, pings), `${pings} The end.`],
      fail: [{ status: 400, error: `${pings} The end.` }],
    });
    await world.start();
    async function answerTo(cue: string) {
      const { thread } = chat.mention("ana", cue);
      await sees(thread, "The end.");
      return { text: transcript(thread), replies: chat.replies(thread, { deleted: true }) };
    }
    const [over, emoji, code, tag, markup, table, shout, failure] = await Promise.all([
      answerTo("one over"),
      answerTo("emoji"),
      answerTo("code"),
      answerTo("long tag"),
      answerTo("markup"),
      answerTo("table"),
      answerTo("@everyone shout"),
      answerTo("fail"),
    ]);

    expect(over.text.match(/q/g)).toHaveLength(2001);
    expect(emoji.text.match(/😀/gu)).toHaveLength(2500);
    expect(emoji.replies.filter(({ silent }) => silent === false).length).toBeLessThanOrEqual(1);
    expect(code.text.match(/print.*/g)).toEqual(lines);
    expect(tag.text.match(/print.*/g)).toEqual(lines.slice(0, 30));
    for (const { text } of [...code.replies, ...tag.replies].filter(({ text }) => text.includes("print"))) {
      expect(text.split("```").map((part) => part.includes("print"))).toEqual([false, true, false]);
    }
    const bold = { discord: /^\*\*Q3\*\* \[note\]\(<?https:.*x=1&y=2/, slack: /^\*Q3\* <https:.*x=1&y=2\|note>/ };
    expect(markup.text.replaceAll("\u200b", "")).toMatch(bold[platform]);
    expect(markup.text).toContain("`**k**`");
    const csv = table.replies.flatMap(({ files }) => files).find(({ name }) => name === "table.csv");
    const cells = String(csv?.bytes ?? JSON.stringify(table.replies.map((reply) => reply.table)));
    expect(cells.match(/item\d+/g)).toHaveLength(12);
    expect(cells).toContain("https://example.org/doc");
    expect(shout.text).toContain("launch notes");
    expect([...shout.replies, ...failure.replies].flatMap((reply) => reply.pings)).toEqual([]);
  });

  it("keeps a text-protocol model's steps on one card with STEPS=card, and posts once when a reply is lost", async () => {
    const world = await createWorld(platform, { model: { tools: false }, env: { STEPS: "card" } });
    const { chat, model, sees } = world;
    play(model, {
      "look twice": [
        "Thought: First the sea.\nAction: web_search[tides [spring]]\nObservation: invented",
        "Thought: Then the sky.\nAction: web_search[moon]",
        "Action: finish[Twice a day.]",
      ],
    });
    await world.start();
    chat.inject({ on: "openThread", kind: "lostReply" });
    chat.inject({ on: "post", kind: "lostReply" });
    const { thread } = chat.mention("ana", "look twice");
    await eventually("the answer", () => chat.replies(thread).at(-1)?.text === "Twice a day.");

    expect(world.search.asked.map(({ query }) => query)).toEqual(["tides [spring]", "moon"]);
    expect(model.turns.at(-1)?.latest).toMatch(/^Observation:/);
    expect(model.turns.at(-1)?.all).not.toContain("invented");
    expect((await sees(thread, "First the sea."))?.text).toContain("Then the sky.");
    expect(chat.replies(thread)).toHaveLength(2);
    expect(chat.channelPosts("general")).toEqual([]);
  });

  it("posts only answers with STEPS=off, and after a crash finishes the run and remembers the thread", async () => {
    const { chat, model, start, kill, sees } = await createWorld(platform, { env: { STEPS: "off" } });
    const restarted = gate();
    play(model, { quietly: [search("tides", "Hmm."), () => restarted.opened.then(() => ({ text: "Done." })), echo] });
    await start();
    const question = chat.mention("ana", "quietly");
    await asked(model, "Twice a day");
    await kill();
    restarted.open();
    await start();
    await sees(question.thread, "Done.");
    chat.redeliver(question);
    chat.say("ana", "once more", question);
    await sees(question.thread, "Heard: once more");

    expect(chat.replies(question.thread).map(({ text }) => text)).toEqual(["Done.", "Heard: once more"]);
    expect((await asked(model, "once more")).messages).toHaveLength(5);
  });
});
