import { afterAll, expect, it } from "vitest";
import { createIsolate } from "../../src/isolate/index.ts";
import { JAVASCRIPT_JOB, javascriptTool } from "../../src/tools/javascript/index.ts";
import { call } from "../pictures/harness.ts";

const isolate = createIsolate();
afterAll(() => isolate.close());
const run = (code: string) => call(javascriptTool(isolate), { code });

it.each([
  ["const a = 2; a * 21", "42"],
  ["const a = await Promise.resolve(4);\nreturn a + 1 // done", "5"],
  ["async function main() { return 'é' }\nmain()", "é"],
  ["await new Promise((done) => setTimeout(done, 60000)); 'woke'", "woke"],
  ["try { await Promise.reject(1) } catch { 'caught' }", "caught"],
  ["console.log('%s has %d', 'Ana', 3, [1, 'a'], 2n ** 70n)", 'Ana has 3 [1, "a"] 1180591620717411303424'],
  ["const a = { m: new Map([['k', new Set([1])]]) }; a.a = a", '{"m": {"k": [1]}, "a": [Circular]}'],
  ["structuredClone(new TextEncoder().encode('é')).length", "2"],
  ["new Date(0).toLocaleDateString('fr-FR', { weekday: 'long', month: 'long' })", "janvier jeudi"],
  ["new Date(2024, 0, 2, 3).toLocaleString('en-GB')", "02/01/2024, 03:00:00"],
  ["new Date(0).toLocaleTimeString('de-DE', { timeZone: 'Asia/Tokyo' })", "09:00:00"],
  ["[0, 864e5].map(new Intl.DateTimeFormat('en-US', { weekday: 'long' }).format).join()", "Thursday,Friday"],
  ["(1234567.5).toLocaleString() + ' ' + (10n ** 7n).toLocaleString('en-IN')", "1,234,567.5 1,00,00,000"],
  ["Intl.NumberFormat('de-DE', { style: 'currency', currency: 'EUR' }).format(1234.5)", "1.234,50\u00a0€"],
  ["['z', 'é', 'a', 'B'].sort((a, b) => a.localeCompare(b)).join('')", "aBéz"],
  ["Intl.Collator.constructor('return typeof process')()", "undefined"],
])("runs %j", async (code, output) => {
  expect(await run(code)).toEqual({ text: output, output });
});

it("gives the model the last value too, and a plan only what was printed", async () => {
  expect(await run("console.log('a'); 2")).toEqual({ text: "a\nLast value: 2", output: "a" });
});

it.each([
  ["console.log('before')\nnull.x", /TypeError.*line 2\)\nIt printed:\nbefore/],
  ["let = = 1", /SyntaxError/],
  ["throw 'plain'", /plain/],
  ["async function main() { throw new Error('lost') }\nmain(); 1", /lost/],
  ["require('fs')", /no modules, files or network/],
  ["await import('fs')", /no modules, files or network/],
  ["import fs from 'fs'", /no modules, files or network/],
  ["await new Promise(() => {})", /never settles/],
  ["(1).toLocaleString('not a locale')", /RangeError/],
  ["function f() { f() } f()", /stack/],
  ["const a = []; for (;;) a.push(new Uint8Array(1e6))", /more than 64 MB/],
  ["for (;;) console.log('x'.repeat(1000))", /printed more than 100000/],
])("explains the failure of %j", async (code, reason) => {
  expect(await run(code)).toEqual({ failed: true, text: expect.stringMatching(reason) });
});

it("stops an endless script at its time limit", async () => {
  const limits = { signal: new AbortController().signal, timeoutMs: 60_000 };
  for (const code of ["for (;;) try { for (;;); } catch {}", "for (;;) await 0"]) {
    expect((await isolate.run(JAVASCRIPT_JOB, { code, timeoutMs: 200 }, limits)).error).toMatch(/more than 0.2 s/);
  }
});

it("keeps nothing from one script to the next", async () => {
  await run("globalThis.secret = 1");
  expect((await run("typeof secret")).text).toBe("undefined");
});
