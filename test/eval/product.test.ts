import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { scorePlans } from "../../eval/plans.ts";
import { scoreResearch, WAYS } from "../../eval/research.ts";
import { createLog } from "../../src/runtime/log.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { needsBubblewrap } from "../needs.ts";
import { planOf } from "../scenarios/plans.ts";
import { startModel } from "../stand-ins/model.ts";
import { emptyFolder } from "../store/folder.ts";

async function onStandIn(script) {
  const server = Object.assign(await startModel(), { script });
  onTestFinished(() => {
    server.close();
    expect(server.violations).toEqual([]);
  });
  const settings = parseSettings(server.env.ollama, { MODEL_RETRIES: "0", DATA_DIR: emptyFolder() });
  return { settings, model: "ollama/scripted", log: createLog("silent") };
}

it("scores each way of research on its answer and its citations, and leaves out what cannot be scored", async () => {
  const data = emptyFolder();
  const pages = { "Orlan barrage": "The Orlan barrage was designed by Wend Works." };
  const item = { question: "Who designed the Orlan barrage?", answer: "Wend Works", gold: ["Orlan barrage"], pages };
  const rows = ["comparison", "bridge"].map((type) => JSON.stringify({ ...item, type }));
  writeFileSync(join(data, "hotpotqa.jsonl"), rows.join("\n"));
  const product = await onStandIn(({ schema, all }) => {
    if (schema) return { text: JSON.stringify({ answer: "It was designed by Wend Works.", sentences: [1] }) };
    return { text: all.includes("From these pages") && all.includes("Wend") ? "The Wend Works." : "no idea." };
  });
  const table = await scoreResearch(product, { data, skip: 0, count: 5, ways: [...WAYS] }, () => {});
  expect(table).toMatch(/research \| 1 of 1 \| 1 \| [1-9].*ask \| 0 of 1 \| 0 .*one-search \| 1 of 1 \| 0 /s);
});

describe("the evaluation of plans", () => {
  needsBubblewrap();
  const save = (content: string) => ["s2", "write_file", { path: "tax.txt", content }] as const;

  it.each([
    ["yes", "calculates and saves", [["s1", "calculate", { expression: "2480 * 0.175" }], save("{{s1.output}}")]],
    ["no", "saves the right figure without calculating it", [save("434")]],
    ["no", "calculates and does not save", [["s1", "calculate", { expression: "2480 * 0.175" }]]],
  ] as const)("says %s to a plan that %s", async (mark, _, steps) => {
    const product = await onStandIn(({ schema }) => ({ text: schema?.properties.steps ? planOf(...steps) : "434" }));
    expect(await scorePlans(product, { skip: 4, count: 1 }, () => {})).toContain(`| Calculate into a file | ${mark} |`);
  });
});
