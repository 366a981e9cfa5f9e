import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readDate } from "../../src/tables/dates.ts";
import { run } from "../../src/tables/job.ts";
import { readNumber } from "../../src/tables/numbers.ts";
import { xlsx } from "../documents/samples.ts";

type Files = Record<string, string | Uint8Array>;

function load(files: Files, sql?: string) {
  const list = Object.entries(files).map(([path, bytes]) => ({ path, bytes: Buffer.from(bytes) }));
  return run({ files: list, query: sql ? { sql, limit: 100 } : undefined });
}
async function rows(files: Files, sql: string) {
  const { result, error, problems } = await load(files, sql);
  return result?.rows ?? expect.fail(`${error} ${[...problems.values()]}`);
}
async function warnings(csv: string) {
  const [table] = (await load({ "t.csv": csv })).tables;
  return [table, ...table.columns].flatMap((part) => part.warnings).join("\n");
}
const column = async (...cells: string[]) =>
  (await rows({ "t.tsv": `n\tx\n${cells.map((cell) => `a\t${cell}`).join("\n")}` }, "select x from t")).flat();
const text = (value: string) => `t="inlineStr"><is><t>${value}</t></is>`;
const number = (value: number, style = 0) => `s="${style}"><v>${value}</v>`;

describe("a table as people save it", () => {
  const CLEAN = "region,amount\nNorth,1200.5\nNorth,99.5\nSouth,-50\n";
  it.each([
    ["clean", CLEAN],
    ["with a byte-order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    ["in UTF-16", Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le")],
    ["under a title", `Sales, 2026\n\n${CLEAN}`],
    ["under the details of an export", `Report:,Sales\nExported:,today\n\n${CLEAN}`],
    ["with empty rows", CLEAN.replaceAll("\n", "\n,\n\n")],
    ["with semicolons and decimal commas", "region;amount\nNorth;1.200,50\nNorth;99,50\nSouth;-50,00"],
    ["with a declared separator", `sep=|\n${CLEAN.replaceAll(",", "|")}`],
    ["with currency signs and brackets", 'region, amount\nNorth, "$1,200.50"\nNorth, $99.50\nSouth, ($50.00)'],
    ["with spaces in its numbers", "region;amount\nNorth;1\u202f200,5 €\nNorth;99,5 €\nSouth;−50 €"],
    ["with a row of totals", `${CLEAN}Total,1250\n`],
    ["with totals under another name", `${CLEAN}Overall,1250\n`],
    ["with an unlabelled total", `${CLEAN},1250\n`],
    ["with subtotals", "region,amount\nNorth,1200.5\nNorth,99.5\nNorth total,1300\nSouth,-50\nGrand total,1250"],
    ["with its header repeated", CLEAN.replace("South", "region,amount\nSouth")],
    ["with a remark below", `${CLEAN}\nSource: the ledger`],
    ["with a row of units", CLEAN.replace("\n", "\n,(EUR)\n")],
  ])("gives the same sums %s", async (_, file) => {
    const sql = "select region, sum(amount) from sales group by 1";
    expect(await rows({ "sales.csv": file }, sql)).toEqual([
      ["North", 1300],
      ["South", -50],
    ]);
  });

  it.each([
    ["a list", '[{"a":{"b":1.234}},{"a":{"b":2}}]', "t.json"],
    ["a list under a key", '{"count":2,"data":[{"a b":1.234},{"a b":2}]}', "t.json"],
    ["lines", '{"a_b":1.234}\n{"a_b":2}\n', "t.jsonl"],
  ])("reads JSON as %s", async (_, json, path) => {
    expect(await rows({ [path]: json }, "select sum(a_b) from t")).toEqual([[3.234]]);
  });

  it("gives repeated, empty and reserved column names a name that needs no quoting", async () => {
    const { tables } = await load({ "Q3 sales.csv": "Price (€),Price (€),,Group\n1,2,3,a\n4,5,6,b" });
    expect(tables[0].name).toBe("q3_sales");
    expect(tables[0].columns.map(({ name }) => name)).toEqual(["price", "price_2", "column_3", "group_"]);
  });

  it("keeps leading zeros and long codes as text, and reads percentages", async () => {
    expect(await column("00123", "45600")).toEqual(["00123", "45600"]);
    expect(await column("4111111111111111", "12")).toEqual(["4111111111111111", "12"]);
    expect(await column("15%", "7.5 %", "n/a")).toEqual([15, 7.5, null]);
  });

  it.each(["2026-03-04", "4 March 2026", "Mar 4, 2026", "04.03.2026", "4-Mar-26", "4. März 2026", "2026/3/4"])(
    "reads the date %s",
    async (date) => expect(await column(date, date)).toEqual(["2026-03-04", "2026-03-04"]),
  );

  it("lets one cell settle the order of day and month, or the decimal mark", async () => {
    expect(await column("03/04/2026", "25/04/2026")).toEqual(["2026-04-03", "2026-04-25"]);
    expect(await column("03/04/2026", "04/25/2026")).toEqual(["2026-03-04", "2026-04-25"]);
    expect(await column("1.200", "3,5")).toEqual([1200, 3.5]);
  });

  it.each([
    ["a,day\nx,03/04/2026\ny,05/06/2026", /"03\/04\/2026" in row 2 was read as 2026-04-03, but may mean 2026-03-04/],
    ["a,n\nx,1.200\ny,3.400", /"1.200" in row 2 was read as 1.2, but may mean 1200/],
    ["a,day\nx,03/04\ny,05/06", /has no year/],
    ["a,n\nx,1\ny,2\nz,about 7", /"about 7" in row 4 is not a number/],
    ["a,n\nx,$1\ny,€2", /mixes units \(\$, €\)/],
    ["a,n\nx,1\nSmith, John,2\nz,3", /Row 3 has more fields/],
    ["region,n\nN,10\nS,20\nE,5\nAll regions,35\nAverage,11.67", /may be a total: row 5/],
    ["firm,city,n\nShell,A,5\nTotal,B,9\nBP,C,1", /Counted as data, but may be a total: row 3/],
  ])("says what is in doubt (%#)", async (csv, warning) => expect(await warnings(csv)).toMatch(warning));

  it.each([
    ["t.csv", 'a,b\n"x,1\ny,2', /Row 2 has a quotation mark that is not closed/],
    ["t.csv", Buffer.from("a,b\nCafé,1", "latin1"), /Line 2 is not UTF-8/],
    ["t.json", "[{]", /not valid JSON/],
    ["t.xlsx", "a,b", /not an xlsx workbook/],
    ["t.csv", `a\n${"1\n".repeat(250_001)}`, /limit of 250,000 rows/],
    ["t.csv", `${"a,".repeat(501)}\n${"1,".repeat(501)}`, /limit of 500 columns/],
  ])("names the cause when a file cannot be read (%#)", async (path, file, cause) => {
    expect((await load({ [path]: file })).problems.get(path)).toMatch(cause);
  });

  it("names a workbook's tables after their sheets, and takes its numbers and dates as stored", async () => {
    const book = xlsx({
      Orders: [[text("Day"), text("Rate")], ...[1.234, 2.5].map((rate) => [number(45323, 1), number(rate)])],
      Empty: [],
      Cover: [[text("Exported from the ledger")]],
      "Q1 plan": [[text("n")], [number(4)]],
    });
    const { tables } = await load({ "book.xlsx": book });
    expect(tables.map(({ name }) => name)).toEqual(["book_orders", "book_q1_plan"]);
    expect(tables[0].columns.flatMap((one) => one.warnings)).toEqual([]);
    expect(await rows({ "book.xlsx": book }, "select day, sum(rate) from orders")).toEqual([["2024-02-01", 3.734]]);
  });
});

describe("tables that refer to each other", () => {
  const orders = "customer_id,amount\n1,10\n1,20\n2,5\n1,1\n2,1\n9,100";

  it("get a view with what can be looked up, which keeps every row and adds no quantity", async () => {
    const files = { "orders.csv": orders, "customers.csv": "id,country,credit\n1,France,900\n2,Spain,800" };
    expect((await load(files)).joins).toEqual([
      { name: "orders_joined", table: "orders", lookups: [{ table: "customers", columns: ["country"] }] },
    ]);
    expect(await rows(files, "select country, sum(amount) from orders_joined group by 1")).toEqual([
      [null, 100],
      ["France", 31],
      ["Spain", 6],
    ]);
  });

  it("get none where a key repeats, because that would multiply the sums", async () => {
    const files = { "orders.csv": orders, "customers.csv": "id,country\n1,France\n1,Italy\n2,Spain" };
    expect((await load(files)).joins).toEqual([]);
  });
});

describe("a query", () => {
  const files = { "t.csv": "Unit Price,qty\n3,2\n4,3" };

  it.each([
    ["delete from t", /read-only/],
    ["attach ':memory:' as other", /read-only/],
    ["pragma query_only = 0", /read-only/],
    ["select 1; drop table t", /one query at a time/],
    ["with x as (select 1) delete from t", /syntax error/],
    ["select load_extension('x')", /not authorized|unsafe use/],
    ["select readfile('t.csv')", /no such function/],
    ["select zeroblob(2000000000)", /too big/],
    ['select sum("Price") from t', /no such column: Price/],
  ])("cannot be %s", async (sql, error) => {
    expect((await load(files, sql)).error).toMatch(error);
    expect(await rows(files, "select count(*) from t")).toEqual([[2]]);
  });

  it("may spell names as the file does, and divides without rounding down", async () => {
    expect(await rows(files, 'select [Unit Price] / qty from "t.csv" limit 1;')).toEqual([[1.5]]);
  });

  it("sees a file's new content, and nothing of files that it was not given", async () => {
    await load({ ...files, "other.csv": "a,b\nx,1" });
    expect((await load(files, "select * from other")).error).toBe("no such table: other");
    expect(await rows({ "t.csv": "a,qty\nx,7" }, "select qty from t")).toEqual([[7]]);
  });
});

describe("for any values", () => {
  const seeded = { seed: 1, numRuns: 200 };
  const cents = fc.integer({ min: -1e11, max: 1e11 }).filter((value) => value !== 0);

  it("an amount is read as any locale writes it", () => {
    const locales = fc.constantFrom("en-US", "en-IN", "de-DE", "de-CH", "fr-FR", "pt-BR", "nl-NL", "sv-SE");
    const styles = fc.constantFrom(
      {},
      ...["standard", "accounting"].map((currencySign) => ({ style: "currency", currency: "EUR", currencySign })),
    );
    fc.assert(
      fc.property(cents, locales, styles, (value, locale, style) => {
        const written = (value / 100).toLocaleString(locale, { minimumFractionDigits: 2, ...style });
        const { first, second } = readNumber(written.replace(/\p{Zs}/gu, " ")) ?? {};
        expect(first ?? second, written).toBe(value / 100);
      }),
      seeded,
    );
  });

  it("a date is read as any of its languages writes it", () => {
    const days = fc.date({ min: new Date("1950-01-01"), max: new Date("2049-01-01"), noInvalidDate: true });
    fc.assert(
      fc.property(days, fc.constantFrom("en-US", "en-GB", "de", "fr", "es", "it", "pt", "nl"), (day, locale) => {
        const written = day.toLocaleDateString(locale, { dateStyle: "long", timeZone: "UTC" });
        expect(readDate(written)?.first, written).toBe(day.toISOString().slice(0, 10));
      }),
      seeded,
    );
  });

  it("the sum is the same whatever the separator, the title and the row of totals", async () => {
    const amounts = fc.array(fc.integer({ min: 1, max: 1e8 }), { minLength: 3, maxLength: 12 });
    const form = fc.record({ mark: fc.constantFrom(...",;\t|"), title: fc.boolean(), total: fc.boolean() });
    await fc.assert(
      fc.asyncProperty(amounts, form, async (values, { mark, title, total }) => {
        const sum = values.reduce((all, value) => all + value) / 100;
        const line = (name: string, value: number) =>
          `${name}${mark}"${value.toLocaleString(mark === ";" ? "de" : "en", { minimumFractionDigits: 2 })}"`;
        const lines = [
          title && "Sales\n",
          `item${mark}amount`,
          ...values.map((value, at) => line(`Item ${at}`, value / 100)),
          total && line("Total", sum),
        ];
        expect(await rows({ "t.csv": lines.filter(Boolean).join("\n") }, "select sum(amount) from t")).toEqual([[sum]]);
      }),
      { ...seeded, numRuns: 60 },
    );
  });

  it("a file gives tables that can be queried, or a reason of ours", async () => {
    const piece = fc.constantFrom(
      ...'a¦Total¦1¦1.200¦(5)¦03/04/2026¦€¦%¦"¦,¦,¦;¦\t¦\n¦\n¦\n\n¦ ¦-¦select¦名'.split("¦"),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(piece, { maxLength: 40, size: "max" }), async (pieces) => {
        const file = { "t.csv": pieces.join("") };
        const { problems, tables } = await load(file);
        if (problems.size > 0) expect(problems.get("t.csv")).toMatch(/^It holds no table|quotation mark/);
        for (const { name, rowCount } of tables)
          expect(await rows(file, `select count(*) from ${name}`)).toEqual([[rowCount]]);
      }),
      seeded,
    );
  });
});

it("keeps every digit of a long id in JSON", async () => {
  const json = '[{"id": 1234567890123456789, "x": "a, 1234567890123456789"}, {"id": 1234567890123456790.0, "x": "b"}]';
  expect(await rows({ "t.json": json }, "select id, x from t")).toEqual([
    ["1234567890123456789", "a, 1234567890123456789"],
    ["1234567890123456790", "b"],
  ]);
});
