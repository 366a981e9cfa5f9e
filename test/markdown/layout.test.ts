import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { layoutForDiscord } from "../../src/chat/discord/markup.ts";
import { layoutForSlack } from "../../src/chat/slack/markup.ts";
import { codeBlock, codeSpan, disableLinks, escapeMarkdown } from "../../src/markdown/text.ts";

const seeded = { seed: 11, numRuns: 100 };
const table = (cell) =>
  `|Name|Size|Kind|Note|\n|-|-:|-|-|\n${Array.from({ length: 12 }, (_, n) => `|r${n}|${n}|k|${cell}|`).join("\n")}`;

describe.each([
  ["Discord", layoutForDiscord, 1950],
  ["Slack", layoutForSlack, 3900],
])("on %s", (name, layout, limit) => {
  function pieces(markdown) {
    const result = layout(markdown);
    for (const piece of result) {
      expect(name === "Slack" ? Buffer.byteLength(piece) : piece.length).toBeLessThanOrEqual(limit);
      expect(piece.trim()).not.toBe("");
      expect(piece.isWellFormed()).toBe(true);
      expect(piece.split("```").length % 2).toBe(1);
    }
    return result;
  }

  test.each(["2025 + 100", "row_1_end", "a*b", "2 * 3 * 4", "one\ntwo\n\nthree", "~5 or ~10", "C:\\dir", "a[i](x)"])(
    "%j arrives as typed",
    (text) => expect(pieces(text)).toEqual([text]),
  );

  test("no emoji is broken by a cut", () => {
    const family = "👨‍👩‍👧";
    const result = pieces(`a${family.repeat(1000)}`);
    expect(result.map((piece) => piece.replaceAll(family, "")).join("")).toBe("a");
    expect(result.join("")).toHaveLength(8001);
  });

  test("cuts fall between paragraphs, else lines, else words", () => {
    const line = "word ".repeat(limit / 25).trim();
    const paragraph = [line, line, line].join("\n");
    expect(pieces(`${paragraph}\n\n${paragraph}`)).toEqual([paragraph, paragraph]);
    expect(pieces(`${paragraph}\n${paragraph}`).join("\n")).toBe(`${paragraph}\n${paragraph}`);
    expect(pieces(`${line} `.repeat(9)).join(" ")).toBe(`${line} `.repeat(9).trim());
  });

  test("a link is never cut", () => {
    const [link] = pieces("[a b c](https://example.org/x)");
    for (const piece of pieces("[a b c](https://example.org/x) ".repeat(150))) {
      expect(piece.replaceAll(link, "").trim()).toBe("");
    }
  });

  test("every piece of a long code block is fenced, and the code is untouched", () => {
    const code = Array.from({ length: 500 }, (_, n) => `  **x**_${n} = 1;`).join("\n");
    const bodies = pieces(codeBlock(code, "js")).map((piece) => /^```\w*\n(.*)\n```$/s.exec(piece)[1]);
    expect(bodies.join("\n")).toBe(code);
  });

  test("a huge language tag is shown once", () => {
    expect(
      pieces(codeBlock("y\n".repeat(3000), "x".repeat(1900)))
        .join("")
        .match(/x/g),
    ).toHaveLength(1900);
  });

  test("backticks inside code do not close its fence", () => {
    const [piece] = pieces(codeBlock("a\n```\nb"));
    expect(piece.split("```")).toHaveLength(3);
    expect(piece.replaceAll("\u200b", "")).toBe("```\na\n```\nb\n```");
  });

  test("a narrow table is aligned, and one with links becomes records", () => {
    expect(pieces(table("ok"))[0]).toContain(
      "```\nName  Size  Kind  Note\n----  ----  ----  ----\nr0       0  k     ok\n",
    );
    const lines = pieces(table("[see](https://example.org)")).join("\n").split("\n");
    expect(lines).toHaveLength(12);
    for (const line of lines) expect(line).toMatch(/Name\*+: r\d+ · .*https:\/\/example.org/);
  });

  test("a draft holds no live address, however it is spelled", () => {
    const draft = "[a](https://a.org) <https://a.org> www.a.org https&#58;//a&#46;org https\\://a\\.org";
    expect(pieces(disableLinks(draft)).join("")).not.toMatch(/https:\/\/|a\.org/);
  });

  test.each([">", "> ", "[", "- ", "*a ", "[a]("])("5,000 times %j keeps the text after it", (unit) => {
    expect(pieces(`${unit.repeat(5000)}end`).join("")).toContain("end");
  });

  test("any mix of markup fits, and loses no word", () => {
    const marks = ["**", "*", "_", "`", "\n```\n", "\n", "\n\n", "\n> ", "\n- ", "\n# ", "|", "\n|-|-|\n", "[", "]"];
    const part = fc.oneof(
      fc.constantFrom(...marks, "(https://a.b)", "<", "&", "\\", "😀", " "),
      fc.nat(900).map((count) => "ж".repeat(count)),
    );
    const count = (text) => text.split("ж").length;
    const property = fc.property(fc.array(part, { maxLength: 80, size: "max" }), (parts) => {
      expect(count(pieces(parts.join("")).join(""))).toBeGreaterThanOrEqual(count(parts.join("")));
    });
    fc.assert(property, seeded);
  });
});

test("bold and links render beside untouched code", () => {
  const markdown = "**Q3** [note](https://example.org/a_(b)?x=1&y=2) `**k**`";
  expect(layoutForDiscord(markdown)).toEqual(["**Q3** [note](<https://example.org/a_(b)?x=1&y=2>) `**k**`"]);
  expect(layoutForSlack(markdown)).toEqual(["*Q3* <https://example.org/a_(b)?x=1&amp;y=2|note> `**k**`"]);
});

test("Discord escapes only the marks that would pair up", () => {
  expect(layoutForDiscord("2*3*4 <b>x</b> https://a.org/_x_")).toEqual(["2\\*3\\*4 <b>x</b> https://a.org/_x_"]);
});

test("Slack mentions are inert everywhere, and no entity is cut", () => {
  const text = layoutForSlack("<!here> `<@U1>` [<!here>](https://a.b) [x](!here) &lt;!here&gt;").join("");
  expect(text).not.toMatch(/<[!@]/);
  for (const piece of layoutForSlack("&".repeat(3000))) expect(piece).toMatch(/^(&amp;)+$/);
});

test("escaped text and code spans read as typed", () => {
  const shown = (markdown) =>
    layoutForSlack(markdown).join("").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  const text = fc
    .string({ unit: fc.constantFrom(..."a1 *_~[]()<>#-+.!|\\&;"), minLength: 1 })
    .map((s) => s.trim() || "a");
  const property = fc.property(text, (typed) => {
    expect(shown(escapeMarkdown(typed))).toBe(typed);
    expect(shown(codeSpan(typed))).toBe(`\`${typed}\``);
  });
  fc.assert(property, seeded);
  expect(layoutForDiscord(codeSpan("`a`"))).toEqual(["`` `a` ``"]);
});

describe("what Markdown would misread", () => {
  const onDiscord = (markdown) => layoutForDiscord(markdown).join("");
  const onSlack = (markdown) => layoutForSlack(markdown).join("");

  test.each([
    String.raw`D:\builds\.out\_tmp\log.txt`,
    String.raw`C:\_work`,
    String.raw`\\nas\team\#inbox`,
    String.raw`%USERPROFILE%\.ssh`,
    String.raw`.\.venv\Scripts`,
    String.raw`C:\Program Files (x86)\.tool`,
    String.raw`E:\scans\*.png`,
  ])("the path %s keeps its backslashes, typed plainly or escaped", (path) => {
    expect(onSlack(`See ${path} now`)).toBe(`See ${path} now`);
    expect(onSlack(`See **${path}** now`)).toBe(`See *${path}* now`);
    expect(onSlack(escapeMarkdown(path))).toBe(path);
    expect(onDiscord(path).replace(/\\([^a-z\d\s])/gi, "$1")).toBe(path);
    expect(onDiscord(codeSpan(path))).toBe(codeSpan(path));
  });

  test("an escape in ordinary prose is still an escape", () => {
    expect(onSlack(String.raw`my\_name costs \$5`)).toBe("my_name costs $5");
  });

  test("a name between double underscores is not set in bold, but a phrase is", () => {
    expect(onDiscord("Call obj.__repr__ __right now__")).toBe(String.raw`Call obj.\_\_repr\_\_ **right now**`);
    expect(onSlack("Run pkg/__main__.py.")).toBe("Run `pkg/__main__.py`.");
    expect(onSlack("https://a.org/__main__.py")).toBe("https://a.org/__main__.py");
  });

  test("emphasis works in text that has no spaces", () => {
    const markdown = "请看**「附件」**再说，**重点：**明天";
    expect(onDiscord(markdown).replaceAll("\u200b", "")).toBe(markdown);
    expect(onSlack(markdown).replaceAll("\u200b", "·")).toBe("请看·*·「附件」·*·再说，·*重点：·*·明天");
    expect(onSlack("값은 `x`입니다").replaceAll("\u200b", "·")).toBe("값은 `x`·입니다");
  });
});
