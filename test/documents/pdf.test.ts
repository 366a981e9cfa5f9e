import { expect, it } from "vitest";
import { occursIn, plain } from "../../src/citations/quotes.ts";
import { textOf } from "./reader.ts";
import { pdf } from "./samples.ts";

const read = (pages: string[], more = {}) => textOf("a.pdf", pdf(pages, more));
const at = (y: number, text: string) => `/F 10 Tf 50 ${y} Td (${text}) Tj`;
const [FIRST, SECOND] = [
  "The board met in May and agreed that the outer har-",
  "bour will be dredged before the winter storms.",
];
const QUOTE = "the outer harbour will be dredged";

it.each([
  [
    "a running header and a page number",
    [`Harbour Board\n${FIRST}\nPage 1 of 2`, `Harbour Board\n${SECOND}\nPage 2 of 2`],
  ],
  ["a footer that is drawn first", [`${at(90, "Minutes | 41")}\n${FIRST}`, `${at(90, "Minutes | 42")}\n${SECOND}`]],
  ["a header that the first page lacks", [`${FIRST}\n1`, `${at(760, "Minutes, continued")}\n${SECOND}`]],
])("lets a quote be found across %s", async (_, pages) => {
  expect(occursIn(plain(await read(pages)), QUOTE)).toBe(true);
});

it("keeps one copy of a footer that it takes out", async () => {
  const text = await read([`${FIRST}\n${at(40, "Not for release")}`, SECOND]);
  expect(text).toMatch(/har-\n\nbour.*Headers and footers:\nNot for release$/s);
});

it("keeps the lines that repeat in forms and tables", async () => {
  const invoices = ["Invoice 1\nRope 12\nTotal 40", "Invoice 2\nChain 28\nTotal 40"];
  expect(await read(invoices)).toBe(invoices.join("\n\n"));
});

it("reads a font that relies on a standard character map", async () => {
  expect(await read(["/J 12 Tf 50 700 Td <93fa967b> Tj"])).toBe("日本");
});

it("does not let a raised digit join the number before it", async () => {
  expect(await read(["/F 12 Tf 50 700 Td (About 10) Tj /F 7 Tf 5 Ts (3) Tj"])).toBe("About 10³");
});

it("puts what was filled in beside its question, and lists comments", async () => {
  const field = (y: number, entries: string) =>
    `<</Type/Annot/Subtype/Widget/F 4/Rect[200 ${y - 2} 300 ${y + 10}]${entries}>>`;
  const annotations = [
    field(686, "/FT/Btn/T(insured)/V/Yes/AS/Yes/AP<</N<</Yes<<>>>>>>"),
    field(700, "/FT/Tx/T(f1)/TU(Name of boat)/V(Petrel)"),
    field(700, "/FT/Tx/T(blank)"),
    "<</Type/Annot/Subtype/Text/Rect[0 0 9 9]/Contents(Ask for proof)>>",
  ].join("");
  expect(await read(["Boat\nInsured"], { annotations })).toBe(
    "Boat [Name of boat: Petrel]\nInsured [insured: ticked]\n[Comment: Ask for proof]",
  );
});
