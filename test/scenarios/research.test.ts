import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import type { Reply, Turn } from "../stand-ins/model.ts";
import { isSummary, prose } from "./in-process.ts";
import { asked, gate, never } from "./script.ts";
import { article, startSite } from "./site.ts";
import { createWorld, PLATFORMS } from "./world.ts";

const fact = (n: number) => `Site ${n} has a range of ${n + 10} metres`;
const sites = (count: number, size = 300) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `/${at + 1}`,
      article(`Site ${at + 1}`, `${fact(at + 1)}.`, prose(size)),
    ]),
  );
const cycleOf = ({ latest }: Turn) => Number(/Research cycle (\d+)/.exec(latest)?.[1]);

/** Each cycle reads one page, records its fact and leaves a note. It knows only what the latest messages show. */
function researcher(url: string, turn: Turn): Reply {
  const { latest } = turn;
  // A summary that keeps nothing, so that only code can carry a finding forward.
  if (isSummary(turn)) return { text: "Some sites were read." };
  if (latest.includes("A teammate has just written")) return { text: "Noted, and on I go." };
  if (cycleOf(turn))
    return { text: "One more site is unread.", calls: [["read_page", { url: `${url}/${cycleOf(turn)}` }]] };
  const [, source, site] =
    /\[(\d+)\] Site (\d+)/.exec(latest.includes("Go on") ? (turn.results.at(-1) ?? "") : latest) ?? [];
  if (site)
    return { calls: [["record_finding", { claim: `${fact(Number(site))}.`, source, quote: fact(Number(site)) }]] };
  return { text: "That one is recorded. Is the next site larger?" };
}

describe("long research", () => {
  it("keeps a correct brief through 30 cycles on an 8K window, with steering, a dispute and a kill -9", async () => {
    const site = await startSite(sites(30, 10_000));
    const env = { ...site.env, MODEL_CONTEXT: "8192", RESEARCH_CYCLES: "0", RESEARCH_TOOL_CALLS: "0" };
    const world = await createWorld("discord", { env, model: { window: 8192 } });
    const { chat, model, sees } = world;
    const [steered, killed] = [gate(), { yet: false }];
    const reports = ['Site 1 has "a range of 12 metres" [1].', 'Site 1 has "a range of 11 metres" [1]. The end.'];
    model.script = async (turn) => {
      if (isSummary(turn)) return researcher(site.url, turn);
      if (cycleOf(turn) === 3) await steered.opened;
      if (cycleOf(turn) === 15 && !killed.yet) return never();
      if (cycleOf(turn) === 31) return { calls: [["stop", { reason: "All are read." }]] };
      return turn.latest.includes("<final>") ? { text: reports.shift() } : researcher(site.url, turn);
    };
    await world.start();
    const { thread } = chat.mention("ana", "/research compare the tidal sites");

    await asked(model, "Research cycle 3");
    await sees(thread, "Findings so far: 2");
    chat.mention("ana", "/confirm 1", { thread });
    chat.mention("ben", "/dispute 2 that figure is from 1990", { thread });
    chat.mention("ana", "keep to Europe", { thread });
    const last = chat.mention("ben", "how is it going?", { thread });
    await eventually("all of it to be heard", () => chat.reactionsOn(last).includes("seen"));
    steered.open();

    await asked(model, "Research cycle 15");
    await world.kill();
    killed.yet = true;
    await world.start();
    const report = await sees(thread, "The end.");
    expect(report?.text).toContain(`${site.url}/1`);
    expect(world.transcript(thread)).not.toMatch(/quote not found|unverified/);

    const aside = model.turns.find(({ latest }) => latest.includes("A teammate has just written"));
    expect(aside?.latest).toMatch(/Ana[\s\S]*keep to Europe[\s\S]*Ben[\s\S]*how is it going/);
    expect(model.turns.find((turn) => cycleOf(turn) === 4)?.latest).toMatch(
      /First, check "Site 2.*" again. Ben disputes finding #2.*1990\nResearch cycle 4/,
    );
    expect(model.turns.find((turn) => cycleOf(turn) === 30)?.all).toContain(fact(1));
    expect(Math.max(...model.turns.map(({ tokens }) => tokens))).toBeLessThan(8192);

    const count = (text: string) => chat.replies(thread).filter((reply) => reply.text.includes(text)).length;
    expect(["Cycle ", "**Finding #", "Findings so far", "Noted, and on I go.", "I summarised"].map(count)).toEqual([
      31, 1, 1, 1, 1,
    ]);
    const brief = await chat.command("ben", "brief", "", { thread });
    await eventually("the brief", () => brief().includes("## Sources"));
    for (let n = 1; n <= 30; n++) expect(brief()).toContain(`**#${n}** ${fact(n)}. [${n}]`);
    for (const text of ["[1] 👍 1", "Ben disputes finding #2: that figure is from 1990", "- Is the next site larger?"])
      expect(brief()).toContain(text);
  });
});

describe.each(PLATFORMS)("research on %s", (platform) => {
  it("pauses with its findings when its budget is spent, and goes on at its owner's ▶️", async () => {
    const site = await startSite(sites(4));
    const world = await createWorld(platform, { env: { ...site.env, RESEARCH_CYCLES: "2" } });
    const { chat, model, sees } = world;
    model.script = (turn) => researcher(site.url, turn);
    await world.start();
    const { thread } = chat.mention("ana", "/research compare the tidal sites");
    const pause = await sees(thread, "budget of 2 cycles");
    expect((await sees(thread, "#2 Site 2"))?.text).toContain(`${site.url}/2`);
    await eventually("▶️", () => pause && chat.reactionsOn(pause).includes("resume"));

    const refusal = await chat.command("ben", "resume", "", { thread });
    await eventually("the refusal", () => refusal().includes("Only the person who started"));
    chat.react("ben", pause as never, "resume");
    chat.react("ben", (await sees(thread, "Finding #1")) as never, "down");
    await sees(thread, "Ben disputes finding #1");
    expect(site.visits).toEqual(["/1", "/2"]);

    await world.kill();
    chat.react("ana", pause as never, "resume");
    await world.start();
    await sees(thread, "budget of 4 cycles");
    expect(site.visits).toEqual(["/1", "/2", "/3", "/4"]);
  });

  it("asks the team, mentions the owner, and takes anyone's reply without a mention", async () => {
    const world = await createWorld(platform);
    const { chat, model, sees } = world;
    model.script = ({ latest }) => {
      if (latest.includes("<final>")) return { text: "France it is." };
      if (latest.includes("France")) return { calls: [["stop", {}]] };
      return { calls: [["send_message", { text: "Which country? @everyone", wait: true }]] };
    };
    await world.start();
    const { thread } = chat.mention("ana", "/research tides");
    expect((await sees(thread, "❓"))?.pings).toEqual([chat.idOf("ana")]);
    expect(model.turns).toHaveLength(1);
    chat.say("ben", "France", { thread });
    await sees(thread, "France it is.");
  });
});
