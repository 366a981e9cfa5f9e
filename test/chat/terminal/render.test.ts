import { stripVTControlCharacters as plain } from "node:util";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { questionOf, verdictOf } from "../../../src/chat/terminal/approval.ts";
import { markdownFor, renderMarkdown } from "../../../src/chat/terminal/render/index.ts";

const seeded = { seed: 17, numRuns: 150 };
const lines = (markdown: string, columns: number) => renderMarkdown(markdown, columns, false).split("\n");
const tableOf = (rows: string[][]) =>
  rows
    .toSpliced(
      1,
      0,
      rows[0].map(() => "---"),
    )
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");

describe("Markdown in a terminal", () => {
  it("styles text, shows where a link leads, and keeps code and citation marks as they are", () => {
    expect(renderMarkdown("**a** *b* `c`", 80, true)).toBe(
      "\u001b[1ma\u001b[22m \u001b[3mb\u001b[23m \u001b[36mc\u001b[39m",
    );
    expect(lines("## Tides\n\n[bank](https://evil.example) 2*3*4 ~~no~~ `x` [1] (⚠️ unverified)", 80)).toEqual([
      "## Tides",
      "",
      "bank (https://evil.example) 2*3*4 ~~no~~ `x` [1] (⚠️ unverified)",
    ]);
    expect(lines("```py\nif a:\n\treturn '**a** is a long line'\n```", 12)).toEqual([
      "── py ──────",
      "if a:",
      "\treturn '**a** is a long line'",
      "────────────",
    ]);
  });

  it("wraps at words under a list's or a quote's own margin, and never cuts an address", () => {
    expect(
      lines("9. one two three four\n   - [x] five\n\n> six seven eight nine\n\nat https://example.org/long", 16),
    ).toEqual([
      "9. one two three",
      "   four",
      "   • [x] five",
      "",
      "│ six seven",
      "│ eight nine",
      "",
      "at",
      "https://example.org/long",
    ]);
  });

  it("aligns a table, wraps its widest column when it must, and lists it when even that is too wide", () => {
    const table =
      "| Site | MW | Note |\n|---|--:|---|\n| 韓国 ✅ | 254 | the largest one yet |\n| Rance | 9 | a<br>b |";
    expect(lines(table, 28)).toEqual([
      "Site    │  MW │ Note",
      "────────┼─────┼─────────────",
      "韓国 ✅ │ 254 │ the largest",
      "        │     │ one yet",
      "────────┼─────┼─────────────",
      "Rance   │   9 │ a",
      "        │     │ b",
    ]);
    expect(lines(table, 20).slice(0, 4)).toEqual(["Site: 韓国 ✅", "MW: 254", "Note: the largest", "  one yet"]);
  });

  it("fits any table in the width, with its bars in line and nothing lost", () => {
    const widths: Record<string, number> = {
      語: 2,
      한: 2,
      Ａ: 2,
      "👩‍👩‍👧": 2,
      "🇫🇷": 2,
      "⚠️": 2,
      "e\u0301": 1,
      x: 1,
      " ": 1,
    };
    const pieces = Object.keys(widths);
    const measure = (line: string) =>
      pieces.reduce((rest, piece) => rest.replaceAll(piece, "#".repeat(widths[piece])), line).length;
    const cell = fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: "max" }).map((all) => all.join(""));
    const rows = fc.integer({ min: 1, max: 5 }).chain((count) => {
      const row = fc.array(cell, { minLength: count, maxLength: count });
      return fc.array(row, { minLength: 1, maxLength: 3 }).map((body) => [body[0].map(() => "h"), ...body]);
    });
    const property = fc.property(rows, fc.integer({ min: 12, max: 120 }), (table, columns) => {
      const shown = plain(renderMarkdown(tableOf(table), columns, true)).split("\n");
      expect(Math.max(...shown.map(measure))).toBeLessThanOrEqual(columns);
      const bars = shown
        .filter((line) => /[│┼]/.test(line))
        .map((line) => line.split(/[│┼]/).slice(0, -1).map(measure));
      expect(new Set(bars.map(String)).size).toBeLessThanOrEqual(1);
      for (const piece of pieces.slice(0, -1))
        expect(shown.join("\n").split(piece).length).toBe(table.join().split(piece).length);
    });
    fc.assert(property, { ...seeded, numRuns: 60 });
  });

  it("lets no control character through, however it is spelled", () => {
    const hostile = ["\u001b[2J", "\u009b", "\u0007", "\r", "&#155;", "&#x7f;", "&#27;"];
    const marks = [
      "`",
      "```",
      "\n",
      "\n\n",
      "**",
      "> ",
      "- ",
      "- [ ] ",
      "# ",
      "a|b\n-|-\n",
      "[",
      "](https://a.b/",
      ")",
      "x",
    ];
    const text = fc.array(fc.constantFrom(...hostile, ...marks), { maxLength: 25, size: "max" });
    const property = fc.property(text, (parts) => {
      expect(renderMarkdown(parts.join(""), 30, false)).not.toMatch(/(?![\n\t])\p{Cc}/u);
    });
    fc.assert(property, seeded);
  });

  it("gives a pipe the Markdown as written, except that a time is its label everywhere outside code", () => {
    const markdown = "**At** [Fri 3 Apr, 09:00 UTC](time:1775206800), `[a](time:1)`";
    const stream = (isTTY: boolean) => ({ isTTY, columns: 80 }) as NodeJS.WriteStream;
    expect(markdownFor(stream(false), markdown)).toBe("**At** Fri 3 Apr, 09:00 UTC, `[a](time:1)`");
    expect(plain(markdownFor(stream(true), markdown))).toMatch(/^At Fri 3 Apr, 09:00 UTC, `?\[a\]\(time:1\)`?$/);
  });
});

describe("an approval in a terminal", () => {
  const command = { command: "ls [a](time:1)", language: "sh", sandboxed: true, network: "none" } as const;
  const question = { ...command, command: "Watch this from [Fri](time:1)?\u0007", confirms: true };

  it("shows a command exactly, and a question as its sentence alone", () => {
    expect(plain(questionOf(command).text)).toMatch(/^Run this\? \(sandboxed.*\n {3}ls \[a\]\(time:1\)$/);
    expect(Object.values(questionOf(question)).map(plain)).toEqual(["Watch this from Fri?", "[y/N] "]);
  });

  it("takes anything but yes for no, and `a` only for a contained command", () => {
    expect([" Y ", "yes", "", "yep", "a"].map((answer) => verdictOf(command, answer)).join()).toBe(
      "approved,approved,denied,denied,all",
    );
    expect([question, { ...command, sandboxed: false }].map((one) => verdictOf(one, "a"))).toEqual([
      "denied",
      "denied",
    ]);
  });
});
