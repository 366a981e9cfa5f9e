import { describe, expect, it } from "vitest";
import { needs, needsBubblewrap } from "../needs.ts";
import type { Thread } from "../stand-ins/chat.ts";
import { eventually } from "../stand-ins/loopback.ts";
import type { Turn } from "../stand-ins/model.ts";
import { planOf } from "./plans.ts";
import { asked, gate, never, play, reportResult, shell } from "./script.ts";
import { startSite } from "./site.ts";
import { createWorld, PLATFORMS, type World } from "./world.ts";

const uploads = ({ chat }: World, thread: Thread) => chat.replies(thread).flatMap(({ files }) => files);
const uploaded = (world: World, thread: Thread, name: string) =>
  eventually(name, () => uploads(world, thread).find((file) => file.name.endsWith(name))?.bytes) as Promise<Buffer>;
const append = (id: string) => [id, "shell", { command: `echo ${id} >> order.txt` }] as const;

async function decide(world: World, thread: Thread, text: string, emoji: "yes" | "no" | "all") {
  const request = await world.approval(thread, text);
  world.chat.react("ana", request as never, emoji);
  return request;
}

async function startPlan({ chat, sees }: World, thread: Thread) {
  const preview = await sees(thread, "Start it");
  await eventually("its ✅", () => chat.reactionsOn(preview as never).includes("yes"));
  chat.react("ana", preview as never, "yes");
}

describe.each(PLATFORMS)("files and plans on %s", (platform) => {
  needsBubblewrap();
  needs(["python3", "--version"], "Install Python 3.");

  it("charts a spreadsheet, shows a picture to the model, and refuses what it cannot take", async () => {
    const world = await createWorld(platform, { provider: "ollama", model: { vision: true } });
    const { chat, model, sees } = world;
    model.script = ({ all, results, messages }) => {
      if (messages.some(({ images }) => images)) return { text: "I see a chart." };
      if (results.length > 0) return { text: 'Here it is. The best is "Zürich" [1].' };
      const rows = [...all.matchAll(/^-- '(\S+)', (\d+)$/gm)];
      if (rows.length === 0) return { text: "I have no table." };
      return {
        calls: [
          [
            "chart",
            {
              type: "bar",
              title: "Sales",
              labels: rows.map((row) => row[1]),
              values: rows.map((row) => Number(row[2])),
            },
          ],
        ],
      };
    };
    await world.start();
    const sheet = { name: "../Q3 sales.csv", bytes: Buffer.from("\ufeffcity;sales\r\nZürich;120\r\nLyon;80\r\n") };
    const { thread } = chat.mention("ana", "chart this", { files: [sheet] });
    expect((await sees(thread, "Here it is."))?.text).toMatch(/\[1\]\.\n[\s\S]*Q3_sales\.csv/);
    const png = await uploaded(world, thread, ".png");
    expect(png.subarray(1, 4).toString()).toBe("PNG");
    expect(uploads(world, thread)).toHaveLength(1);

    await sees(
      chat.mention("ana", "what is this?", { files: [{ name: "c.png", bytes: png }] }).thread,
      "I see a chart.",
    );
    const files = [
      { name: "big.csv", bytes: Buffer.alloc(26 * 2 ** 20) },
      { name: "broken.xlsx", bytes: Buffer.from("PK\x03\x04 and no more") },
    ];
    const refused = chat.mention("ana", "and these", { files }).thread;
    for (const text of ["the limit is 25 MB", "broken.xlsx cannot be read", "I have no table."])
      await sees(refused, text);
  });

  it("scrapes five stories into hn.json by a plan, and hands the file back once", async () => {
    const titles = ['It\'s "out"', "$(touch pwned)", "Three", "Four", "Five", "Six"];
    const site = await startSite({ "/news": titles.map((title) => `<a class="story">${title}</a>`).join("\n") });
    const world = await createWorld(platform, { env: site.env });
    const { chat, model, sees } = world;
    const scrape = `import re, urllib.request\nprint(urllib.request.urlopen("${site.url}/news").read().decode())`;
    const save = `import json, re\njson.dump(re.findall(r'story">(.*?)<', """{{get.output}}""")[:5], open("hn.json", "w"))`;
    const plan = planOf(["get", "python", { code: scrape, network: true }], ["save", "python", { code: save }]);
    model.script = ({ schema, latest }) => ({
      text: schema
        ? plan
        : latest.includes("thanks")
          ? "Any time."
          : latest.includes("Next is")
            ? "On we go."
            : "<final>Saved.</final>",
    });
    await world.start();
    const { thread } = chat.mention("ana", "/plan scrape the top five stories and save them to hn.json");
    await startPlan(world, thread);
    const networked = await decide(world, thread, "urlopen", "yes");
    expect(networked?.versions[0]).toContain("public web addresses");
    expect(chat.reactionsOn(networked as never)).not.toContain("all");
    expect((await decide(world, thread, "hn.json", "yes"))?.versions[0]).toContain("$(touch pwned)");
    await sees(thread, "Saved.");
    expect(JSON.parse(String(await uploaded(world, thread, "hn.json")))).toEqual(titles.slice(0, 5));
    expect(
      chat
        .replies(thread)
        .filter(({ text }) => text.includes("📋"))
        .map(({ text }) => text.split("✅ Do ").length - 1),
    ).toEqual([2]);

    chat.mention("ana", "thanks", { thread });
    await sees(thread, "Any time.");
    const [list, file] = [
      await chat.command("ana", "files", "", { thread }),
      await chat.command("ana", "files", "hn.json", { thread }),
    ];
    await eventually("the list and the file", () => list().includes("hn.json") && file().includes('"Five"'));
    expect(uploads(world, thread).map(({ name }) => name)).toEqual(["hn.json"]);
  });

  it("resumes a plan at the right step after kill -9, and brings no other command after a denial", async () => {
    // A small model's plan skips the steps after a denial, and so is never asked for a replacement.
    const world = await createWorld(platform, { provider: "anthropic" });
    const { chat, model, sees } = world;
    const plans = [
      planOf(append("a"), append("b"), append("c"), ["d", "calculate", { expression: "1 +" }]),
      planOf(append("e")),
      planOf(),
    ];
    const answer = ({ schema, latest }: Turn) => ({
      text: latest.includes("Next is") ? "On we go." : schema ? plans.shift() : "Over.",
    });
    model.script = (turn) => (turn.latest.includes("Next is step b") ? never() : answer(turn));
    await world.start();
    const { thread } = chat.mention("ana", "/plan go");
    await startPlan(world, thread);
    await decide(world, thread, "echo a", "yes");
    await asked(model, "Next is step b");
    await world.kill();
    model.script = answer;
    await world.start();
    await decide(world, thread, "echo b", "yes");
    await decide(world, thread, "echo c", "no");
    await sees(thread, "Over.");
    expect(world.workspaceFile("order.txt")).toBe("a\nb\n");
    expect(model.turns.at(-2)?.latest).toContain("uses shell, which is not among the tools");
    expect(model.turns.at(-1)?.latest).toContain("- Do c (refused)");
  });

  it("lets ⏩ cover a run's later commands, but not the network, another person's turn or the next run", async () => {
    const world = await createWorld(platform);
    const { chat, model, sees } = world;
    const held = gate();
    const networked = { calls: [["shell", { command: "echo three", network: true }]] } as never;
    play(model, {
      start: [
        shell("echo one"),
        shell("echo two > two"),
        networked,
        shell("echo four > four"),
        () => held.opened.then(() => shell("echo five")),
      ],
      "me too": [reportResult],
      again: [shell("echo six"), reportResult],
    });
    await world.start();
    const { thread } = chat.mention("ana", "start");
    await decide(world, thread, "echo one", "all");
    await decide(world, thread, "echo three", "all");
    await decide(world, thread, "echo three", "yes");
    await eventually("the turn after the fourth command", () => model.turns.length === 5);
    expect(world.workspaceFile("two")).toBe("two\n");
    expect(world.workspaceFile("four")).toBe("four\n");
    const joined = chat.mention("ben", "me too", { thread });
    await eventually("👀", () => chat.reactionsOn(joined).includes("seen"));
    held.open();
    await decide(world, thread, "echo five", "all");
    await sees(thread, "Result:");
    chat.mention("ana", "again", { thread });
    await world.approval(thread, "echo six");
  });
});
