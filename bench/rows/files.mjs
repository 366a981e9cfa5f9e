// Loading tables, and making documents. Each time is for a new child process, its start included.
import writeXlsx from "write-excel-file/node";
import { createIsolate } from "../../dist/src/isolate/index.js";
import { documentMaker } from "../../dist/src/reports/index.js";
import { createWorkspace } from "../../dist/src/sandbox/workspace.js";
import { parseSettings } from "../../dist/src/settings/index.js";
import { query } from "../../dist/src/tables/index.js";
import { scratch } from "../harness.mjs";

const TRIES = 3;
const HEADER = ["Order", "Date", "Customer", "Region", "Quantity", "Amount"];
const REGIONS = ["North", "South", "East", "West"];

function orders(count) {
  const day = (at) => new Date(Date.UTC(2025, 0, 1 + (at % 365)));
  const order = (_, at) => [
    at,
    day(at),
    `Customer ${at % 997}`,
    REGIONS[at % 4],
    at % 50,
    ((at * 7919) % 500_000) / 100,
  ];
  return Array.from({ length: count }, order);
}

function csvOf(rows, separator, spell) {
  return Buffer.from([HEADER, ...rows.map(spell)].map((row) => row.join(separator)).join("\n"));
}
const plain = (row) => row.with(1, row[1].toISOString().slice(0, 10));
const [days, euros] = [
  new Intl.DateTimeFormat("de"),
  new Intl.NumberFormat("de", { style: "currency", currency: "EUR" }),
];
const german = (row) => row.with(1, days.format(row[1])).with(5, euros.format(row[5]));

/** The median time of each step, in milliseconds. */
async function timed(workspace, steps) {
  const times = Object.keys(steps).map(() => []);
  for (let left = TRIES; left > 0; left--) {
    const isolate = createIsolate();
    for (const [at, step] of Object.values(steps).entries()) {
      const start = performance.now();
      await step({ workspace, isolate });
      times[at].push(Math.round(performance.now() - start));
    }
    isolate.close();
  }
  return Object.fromEntries(Object.keys(steps).map((name, at) => [name, times[at].sort((a, b) => a - b)[TRIES >> 1]]));
}

export async function tables() {
  const workspace = createWorkspace(parseSettings({ DATA_DIR: scratch() }));
  const workbook = (rows) => writeXlsx([HEADER, ...rows], { dateFormat: "dd/mm/yyyy" }).toBuffer();
  const [rows, tooMany] = [orders(100_000), orders(260_000)];
  const expected = Math.round(rows.reduce((sum, row) => sum + row[5], 0));
  const records = rows.map(plain).map((row) => Object.fromEntries(HEADER.map((name, at) => [name, row[at]])));
  const sum = (thread) => (parts) =>
    query(parts, thread, { sql: "SELECT round(sum(amount)) FROM t", limit: 1 }, new AbortController().signal);
  const table = {};
  for (const [name, path, bytes] of [
    ["CSV", "t.csv", csvOf(rows, ",", plain)],
    ["CSV, German", "t.csv", csvOf(rows, ";", german)],
    ["JSON", "t.json", Buffer.from(JSON.stringify(records))],
    ["Excel", "t.xlsx", await workbook(rows)],
  ]) {
    await workspace.write(name, path, bytes);
    async function checked(parts) {
      const [[found]] = (await sum(name)(parts)).rows;
      if (found !== expected) throw new Error(`${name}: the sum is ${found}, and should be ${expected}.`);
    }
    table[`${name}, 100,000 rows`] = await timed(workspace, { "first query ms": checked, "second query ms": checked });
  }
  for (const [name, path, bytes] of [
    ["CSV", "t.csv", csvOf(tooMany, ",", plain)],
    ["Excel", "t.xlsx", await workbook(tooMany)],
  ]) {
    await workspace.write(`large ${name}`, path, bytes);
    async function refused(parts) {
      const outcome = await sum(`large ${name}`)(parts).catch((error) => error);
      if (!/limit/.test(outcome.message)) throw new Error(`${name} was not refused for its size: ${outcome.message}`);
    }
    table[`${name}, 260,000 rows, refused`] = await timed(workspace, { "first query ms": refused });
  }
  return table;
}

export async function documents() {
  const rows = orders(20).map((row) => `| ${plain(row).join(" | ")} |`);
  const section = `## Orders\n\n${"The **orders** of this month were much like the last. ".repeat(20)}\n\n| ${HEADER.join(" | ")} |\n${"|-".repeat(6)}|\n${rows.join("\n")}\n\n`;
  const markdown = `# Report\n\n${section.repeat(10)}`;
  const table = {};
  for (const format of ["pdf", "docx", "xlsx", "html"]) {
    const make = ({ isolate }) => documentMaker(isolate, undefined)("thread", `report.${format}`, { markdown });
    table[`${format}, ten pages`] = await timed(undefined, { "first ms": make, "second ms": make });
  }
  return table;
}
