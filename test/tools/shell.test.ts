import { expect, it } from "vitest";
import { report } from "../../src/tools/shell.ts";

it.each([
  ["north\r\nsouth\r\r\n", "north\nsouth"],
  ["start\n\rcopied 1\rcopied 2\r        \r\nend", "start\ncopied 2\nend"],
  ["10%\x1b[2K\x1b[1G100%\x1b[?25h", "100%"],
  ["wait |\b/\b-\bdone\x07", "wait done"],
  ["\x1b[1;31mFAILED\x1b[0m on row[3]\x1b(B\x1b[m", "FAILED on row[3]"],
  ["\x1b]8;;https://a.example/\x07link\x1b]8;;\x07", "link"],
  ["a\t[31m\n  \n  b", "a\t[31m\n  \n  b"],
])("shows %j as a terminal would leave it", (printed, shown) => {
  expect(report({ exitCode: 0, stdout: printed, stderr: "", limits: [] }).output).toBe(shown);
  expect(report({ exitCode: 0, stdout: "", stderr: printed, limits: [] }).text).toBe(`Exit code 0\nstderr:\n${shown}`);
});

it("says so when carriage returns hid some of the output", () => {
  expect(report({ exitCode: 0, stdout: "a,1\rb,2\r", stderr: "", limits: [] }).text).toMatch(/b,2\n.*carriage returns/);
});
