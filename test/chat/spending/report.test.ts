import { describe, expect, it } from "vitest";
import { spendingCsv } from "../../../src/chat/spending/csv.ts";
import { breakdown, channelLine, ownLines, periodsAt, unpricedNote } from "../../../src/chat/spending/report.ts";
import type { Spending } from "../../../src/core/ports/store.ts";

const periods = periodsAt(Date.parse("2026-03-31T23:30:00-02:00") + 86_400_000);
const none = { tokens: 0, dollars: 0 };
const row = (fields: Partial<Spending>): Spending => {
  return {
    day: periods.today,
    person: "a",
    channel: "c",
    model: "m",
    tokens: 1000,
    dollars: 1,
    unpriced: 0,
    ...fields,
  };
};

describe("the spending report", () => {
  it("counts in UTC days and months", () => {
    expect(periods).toEqual({ today: Date.parse("2026-04-02"), month: Date.parse("2026-04-01") });
  });

  it("sets today against each cap, and says when one is spent", () => {
    const rows = [row({ day: periods.month }), row({ tokens: 1999 })];
    expect(ownLines(rows, periods, { tokens: 2000, dollars: 4 })).toEqual([
      "**You, today (UTC):** 1,999 tokens, cost $1.00. Daily cap: 99% of 2,000 tokens and 25% of $4.00 used.",
      "**You, this month:** 2,999 tokens, cost $2.00.",
    ]);
    expect(ownLines([], periods, none)[0]).toContain("0 tokens, cost $0. Daily cap: none.");
    expect(channelLine(row({}), { ...none, dollars: 1 })[0]).toContain("spent, and returns at 00:00 UTC");
    expect(channelLine(row({}), none)).toEqual([]);
  });

  it("never shows an unknown price as free", () => {
    const rows = [row({ day: periods.month }), row({ dollars: 0, unpriced: 1000 })];
    expect(ownLines(rows, periods, none).join()).toMatch(/cost unknown\..*cost \$1\.00 \+ unknown/);
    expect(unpricedNote(rows)).toContain("1,000 tokens this month is not known");
    expect(spendingCsv(rows, (_, id) => id)).toMatch(/,1000,1\.000000,0\r\n.*,1000,,1000\r\n$/);
  });

  it("lists the ten who spent most, under names that cannot break the table", () => {
    const rows = Array.from({ length: 12 }, (_, index) => row({ person: `p${index}`, dollars: index }));
    const daily = { person: { ...none, dollars: 22 }, channel: none };
    const people = breakdown(rows, periods, (_, id) => `${id}|\n*`, daily)[1].split("\n");
    expect(people[2]).toBe("| p11\\| \\* | 1,000 | $11.00 | 50% | 1,000 | $11.00 |");
    expect(people.slice(12)).toEqual(["", "The CSV has 2 more."]);
  });

  it.each([
    ["=1+1", "'=1+1"],
    ["+1", "'+1"],
    ["-1", "'-1"],
    [" @SUM(1)", "' @SUM(1)"],
    ["a;=1", `"a;'=1"`],
    ['Ana "B", jr-2', '"Ana ""B"", jr-2"'],
  ])("keeps the name %s as text in the CSV", (name, cell) => {
    const csv = spendingCsv([row({})], (whose) => (whose === "person" ? name : "#ops"));
    expect(csv.split("\r\n")[1]).toBe(`2026-04-02,${cell},a,#ops,c,m,1000,1.000000,0`);
  });
});
