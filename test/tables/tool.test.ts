import { afterAll, expect, it } from "vitest";
import { run as read } from "../../src/documents/formats/job.ts";
import { createIsolate } from "../../src/isolate/index.ts";
import { tablesIn } from "../../src/modes/ask/tables/schema.ts";
import { documentMaker } from "../../src/reports/index.ts";
import { createWorkspace } from "../../src/sandbox/workspace.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { describeFile } from "../../src/tables/index.ts";
import { queryTableTool } from "../../src/tables/tool.ts";
import { chartTool } from "../../src/tools/chart.ts";
import { emptyFolder } from "../store/folder.ts";

const isolate = createIsolate();
afterAll(() => isolate.close());
const { signal } = new AbortController();
const SALES = "Sales\n\nRegion,Note,Amount\nNorth,=1+1,€10.50\nNorth,a|*b*,€20\nSouth,c,€5\nEast,d,€1\nTotal,,€36.50";

async function thread(files: Record<string, string> = { "sales.csv": SALES }) {
  const workspace = createWorkspace(parseSettings({ DATA_DIR: emptyFolder() }));
  for (const [path, text] of Object.entries(files)) await workspace.write("t", path, Buffer.from(text));
  const parts = { workspace, isolate };
  const cited: { address: string; text: string }[] = [];
  const context = {
    state: { id: "t", sources: [] },
    signal,
    maxTokens: 500,
    cite: async (source) => cited.push(source),
  };
  const tool = queryTableTool(parts, documentMaker(isolate, workspace));
  return {
    cited,
    query: (sql: string, save_as?: string) => tool.run({ sql, save_as }, context),
    chart: (args: object) => chartTool(parts).run({ type: "bar", ...args }, context),
    described: (path: string) => describeFile(parts, "t", path, signal),
    saved: async (name: string) => (await read({ name, bytes: await workspace.read("t", name) })).text,
  };
}

it("describes a table by its columns, types, size and first rows, and other files not at all", async () => {
  const { described } = await thread({ "sales.csv": SALES, "config.json": '{"a":1}', "bad.csv": 'a,b\n"x,1\ny,2' });
  const text = await described("sales.csv");
  expect(text).toMatch(/^CREATE TABLE sales \( -- 4 rows\n {2}region TEXT, -- 'North', 'South', 'East'\n/);
  expect(text).toMatch(/amount NUMBER -- in €\n.*\n-- 'North', '=1\+1', 10.5\n/);
  expect(await described("config.json")).toBeUndefined();
  expect(await described("bad.csv")).toContain("Row 2 has a quotation mark");
});

it("gives a result as a table that can be cited, and says what it left out", async () => {
  const { query, cited } = await thread();
  const { text, display } = await query("select region, sum(amount) from sales group by 1 order by 2 desc limit 2");
  expect(text).toContain("[1] Result of the query:\n| region | total_amount |\n| --- | --- |\n| North | 30.5 |");
  expect(text).toContain("amount is in €.\nLeft out as totals: row 8");
  expect(display).toBe("| region | total_amount |\n| North  |         30.5 |\n| South  |            5 |");
  expect(cited).toMatchObject([
    { address: expect.stringMatching(/^Query of sales.csv: select/), text: expect.stringContaining("30.5") },
  ]);
});

it("warns of an ambiguous column only when the query uses it", async () => {
  const { query } = await thread({ "t.csv": "name,weight\na,1.200\nb,3.400" });
  expect((await query("select sum(weight) from t")).text).toMatch(/4\.6 \|\n⚠️ weight is ambiguous/);
  expect((await query("select count(name) from t")).text).not.toContain("⚠️");
});

it("names the tables and columns that exist, and the files that could not be read, in an error", async () => {
  const { query } = await thread({ "sales.csv": SALES, "old.xlsx": "?" });
  await expect(query("select price from sales")).rejects.toThrow(
    /no such column: price\.\nold\.xlsx was not loaded.*\nThe tables are:\nsales\(region, note, amount\)/,
  );
});

it("shows what fits of an endless result, and says that there is more", async () => {
  const { query } = await thread();
  const { text } = await query("with recursive n(x) as (select 1 union all select x + 1 from n) select x from n");
  expect(text).toMatch(/The first \d+ of more than 1,000 rows\.$/);
});

it("is stopped when it takes too much memory, and the next query works", async () => {
  const { query } = await thread();
  const endless = "with recursive n(x) as (select 1 union all select x + 1 from n)";
  await expect(query(`${endless} select zeroblob(900000) || x from n order by -x`)).rejects.toThrow(/stopped/);
  expect((await query("select count(*) from sales")).output).toBe("4");
});

it("saves a result with its text as text, and never over a file that it read", async () => {
  const { query, saved } = await thread();
  const sql = "select note, amount from sales where region = 'north'";
  await query(sql, "north.csv");
  await query(sql, "north.xlsx");
  expect(await saved("north.csv")).toBe(`note,amount\n"'=1+1",10.5\na|*b*,20\n`);
  expect(await saved("north.xlsx")).toContain("note,amount\n=1+1,10.5\na|*b*,20");
  await expect(query(sql, "./sales.csv")).rejects.toThrow(/would be lost/);
});

it("charts a query as it would the same figures typed out, with a title and their unit", async () => {
  const { chart } = await thread();
  const queried = await chart({ sql: "select region, sum(amount) from sales group by 1" });
  const series = [{ name: "Total amount", values: [1, 30.5, 5] }];
  const typed = {
    title: "Total amount by region",
    labels: ["East", "North", "South"],
    series,
    unit: "€",
    x_label: "Region",
  };
  expect(queried.picture.name).toBe("total-amount-by-region.png");
  expect(Buffer.compare(queried.picture.png, (await chart(typed)).picture.png)).toBe(0);
  await expect(chart({ sql: "select region, note from sales" })).rejects.toThrow(/columns of numbers/);
});

it("does not save over the file that it read, under any spelling of its path", async () => {
  const { query } = await thread();
  for (const path of ["./sales.csv", "/workspace/sales.csv"])
    await expect(query("select * from sales", path)).rejects.toThrow("would be lost");
});

it("declares a wide table too, without its sample values", async () => {
  const row = (cell: (x: number) => string) => Array.from({ length: 40 }, (_, x) => cell(x)).join();
  const answers = [1, 2, 3, 4, 5].map((y) => row((x) => `I somewhat agree with statement ${(x + y) % 3}`));
  const { described } = await thread({ "survey.csv": [row((x) => `question ${x}`), ...answers].join("\n") });
  const [table] = tablesIn([{ role: "user", text: await described("survey.csv") }]);
  expect(table.columns).toHaveLength(40);
});
