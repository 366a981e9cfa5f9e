import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scoreResearch, WAYS } from "../../eval/research.ts";
import { emptyFolder } from "../store/folder.ts";
import { onStandIn } from "./product.ts";

it("scores each way of research on its answer and its citations, and leaves out what cannot be scored", async () => {
  const data = emptyFolder();
  const pages = { "Orlan barrage": "The Orlan barrage was designed by Wend Works." };
  const item = { question: "Who designed the Orlan barrage?", answer: "Wend Works", gold: ["Orlan barrage"], pages };
  const rows = ["comparison", "bridge"].map((type) => JSON.stringify({ ...item, type }));
  writeFileSync(join(data, "hotpotqa.jsonl"), rows.join("\n"));
  const product = await onStandIn(({ schema, all }) => {
    if (schema) return { text: JSON.stringify({ answer: "It was designed by Wend Works." }) };
    return { text: all.includes("From these pages") && all.includes("Wend") ? "The Wend Works." : "no idea." };
  });
  const table = await scoreResearch(product, { data, skip: 0, count: 5, ways: [...WAYS] }, () => {});
  expect(table).toMatch(/research \| 1 of 1 \| 1 \| [1-9].*ask \| 0 of 1 \| 0 .*one-search \| 1 of 1 \| 0 /s);
});
