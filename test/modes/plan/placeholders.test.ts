// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are code in other languages
import { execFileSync } from "node:child_process";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fill, referencesIn, unsafeUse } from "../../../src/modes/plan/placeholders.ts";
import { needs } from "../../needs.ts";

const SYNTAX = [
  "'",
  '"',
  "`",
  "\\",
  "$(echo ran)",
  "${HOME}",
  "$&",
  "; exit 3",
  "\n",
  "'''",
  "{x}",
  "{{s1.output}}",
  "é",
  "*",
  " ",
];
const outputs = fc.array(fc.constantFrom(...SYNTAX), { maxLength: 8 }).map((parts) => parts.join(""));
const filled = (tool: string, args: Record<string, string>, output: string) =>
  fill(tool, args, new Map([["s1", output]]));

describe("an earlier step's output", () => {
  it("stays data in a shell command, however the placeholder is quoted", () => {
    const command = `printf '%s|' {{s1.output}} "a {{s1.output}}" 'b {{ s1.output }}'`;
    expect(unsafeUse("shell", { command })).toBeUndefined();
    const check = fc.property(outputs, (output) => {
      const printed = execFileSync("bash", ["-c", String(filled("shell", { command }, output).command)], {
        encoding: "utf8",
      });
      expect(printed).toBe(`${output}|a ${output}|b ${output}|`);
    });
    fc.assert(check, { seed: 1, numRuns: 40 });
  });

  it("stays data in JavaScript", () => {
    const code = "// it's {{s1.output}}\n[{{s1.output}}, '{{s1.output}}', \"a {{s1.output}}\", `${1} {{s1.output}}`]";
    const check = fc.property(outputs, (output) => {
      expect([...runInNewContext(String(filled("javascript", { code }, output).code))]).toEqual([
        output,
        output,
        `a ${output}`,
        `1 ${output}`,
      ]);
    });
    fc.assert(check, { seed: 1 });
  });

  describe("in Python", () => {
    needs(["python3", "--version"], "Install Python 3.");
    it("stays data", () => {
      const code = `import json # it's\nprint(json.dumps([{{s1.output}}, """{{s1.output}}""", 'a {{s1.output}}', f"{1} {{s1.output}}", r"{{s1.output}}\\d"]))`;
      for (const output of [SYNTAX.join(""), "\\", ""]) {
        const printed = execFileSync("python3", ["-c", String(filled("python", { code }, output).code)], {
          encoding: "utf8",
        });
        expect(JSON.parse(printed)).toEqual([output, output, `a ${output}`, `1 ${output}`, `${output}\\d`]);
      }
    });
  });

  it.each([
    "{{s1.output}}",
    'ls; "{{s1.output}}"',
    "eval {{s1.output}}",
    'bash -c "echo {{s1.output}}"',
    'python3 -c "print({{s1.output}})"',
    "echo {{s1.output}} | sh",
    "echo $(( {{s1.output}} + 1 ))",
    "cat <<EOF\n{{s1.output}}\nEOF",
  ])("is refused where bash would run it: %s", (command) => {
    expect(unsafeUse("shell", { command })).toContain("plain argument");
  });

  it("is a number in code when it is one and stands outside quotes", () => {
    const code = filled("javascript", { code: '[{{s1.output}} + 1, "{{s1.output}}" + 1]' }, "-42").code;
    expect([...runInNewContext(String(code))]).toEqual([-41, "-421"]);
  });

  it.each(["{{s1.output.url}}", "{{s1.output[0]}}", "{{s9.result}}", "{{s1}}"])("cannot be named as %s", (url) => {
    expect(unsafeUse("read_page", { url })).toContain("is no placeholder");
  });

  it("may be an argument of a script, or a file's text", () => {
    for (const command of [
      "python3 count.py {{s1.output}}",
      'echo "Data source: {{s1.output}}"',
      "wc -w <<< {{s1.output}}",
      "echo {{s1.output}} > push.txt",
    ]) {
      expect(unsafeUse("shell", { command })).toBeUndefined();
    }
  });

  it("is put into other tools' arguments once, as it is", () => {
    const args = { path: "a", content: "{{s1.output}}!" };
    expect(referencesIn(args)).toEqual(["s1"]);
    expect(filled("write_file", args, "$& {{s1.output}}")).toEqual({ path: "a", content: "$& {{s1.output}}!" });
  });
});
