import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { startAgent } from "../scenarios/in-process.ts";
import { article, startSite } from "../scenarios/site.ts";

const json = (value: object) => ({ text: JSON.stringify(value) });

async function briefOf(agent: Awaited<ReturnType<typeof startAgent>>) {
  const [, path] = /`(.*)`/.exec(await agent.say("/brief HTML")) ?? [];
  const [, body] = readFileSync(join(agent.folder, path), "utf8").split("<body>");
  return body
    .replace(/<h[12][^>]*>/g, "\n# ")
    .replace(/<[^>]*>/g, " ")
    .replace(/ +/g, " ");
}

it("has the title, date, answer, comparison, findings with quotes, disputes, open questions and sources", async () => {
  const site = await startSite({
    "/orlan": article("Orlan", "Orlan has a capacity of 240 MW."),
    "/tessel": article("Tessel", "Tessel has a capacity of 90 MW."),
  });
  const agent = await startAgent({ provider: "custom", env: site.searchable });
  agent.model.script = ({ schema, all }) => {
    const fields = Object.keys(schema?.properties ?? {}).join();
    if (fields === "things,aspects") return json({ things: ["Orlan", "Tessel"], aspects: ["capacity", "length"] });
    if (all.includes("main conclusion")) return json({ answer: "Orlan has more capacity than Tessel." });
    const answer = /capacity of Orlan\?/.test(all) ? "240 MW" : /capacity of Tessel\?/.test(all) ? "90 MW" : "unknown";
    return json({ answer, search: "" });
  };
  await agent.say("/research compare Orlan and Tessel");
  await agent.say("/dispute 1 that was before the refit");
  const calls = agent.model.turns.length;

  const [title, ...sections] = (await briefOf(agent)).split("\n# ").slice(1);
  expect(title).toMatch(/^Compare Orlan and Tessel \d+ \w+ 20\d\d/);
  expect(sections).toEqual(
    [
      /^Answer\s+Orlan has more capacity than Tessel\. \[1\] \[2\]\s*$/,
      /^Comparison\s+Capacity Length.*Orlan 240 MW \[1\] not found.*Tessel 90 MW \[2\]/s,
      /^Findings.*#1 Orlan, capacity: 240 MW \[1\] Disputed\.\s+“Orlan has a capacity of 240 MW\.” \[1\].*#2/s,
      /^Disputes\s+Ana disputes finding #1: that was before the refit/,
      /^Open questions\s+Orlan: capacity\s+Orlan: length\s+Tessel: length/,
      /^Sources\s+\[1\] Orlan http.*\[2\] Tessel http/s,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(agent.model.turns).toHaveLength(calls);
});

it("opens with a correction when a dispute after the report has replaced a finding", async () => {
  const site = await startSite({
    "/orlan": article("Orlan", "Orlan has a capacity of 240 MW."),
    "/refit": article("Orlan refit", "Since the refit, the capacity of Orlan is 300 MW."),
  });
  const agent = await startAgent({ provider: "custom", env: site.searchable });
  agent.model.script = ({ all }) => json({ answer: `It is ${all.includes("disputed") ? 300 : 240} MW.` });
  await agent.say("/research What is the capacity of Orlan?");
  await agent.say("/dispute 1 that was before the refit");
  expect(await briefOf(agent)).toMatch(
    /# Corrections.*300 MW.*replaces “What is the capacity of Orlan\? It is 240 MW\.”.*# Answer/s,
  );
});

it("is made of the last answer where there was no research, and of nothing after a clear", async () => {
  const agent = await startAgent();
  agent.replies(["The moon pulls the sea."]);
  await agent.say("why are there tides?");
  expect(await briefOf(agent)).toMatch(/^\s*# Why are there tides\?.*# Answer\s+The moon pulls the sea\.\s*$/s);
  expect(await agent.say("/brief pptx")).toContain("`pdf`, `docx` or `html`");
  await agent.say("/clear");
  expect(await agent.say("/brief pdf")).toContain("no findings yet");
});
