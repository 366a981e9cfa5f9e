// Large files and pages, each at a tenth of its size too: what they cost, and how long everybody else waits.
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FACT, MB, page, prose, sentence, table } from "../growth/inputs.mjs";
import { check, startWatchedWorld, startWorld } from "../growth/world.mjs";
import { cleanUp, quantile, ROUNDS, rounded } from "../harness.mjs";

/** Everything that can be done with an attachment, in the order in which a thread would do it. */
async function useFile({ ask, measure, chat }, file) {
  let first;
  const next = (asking) => ask({ thread: first.thread, ...asking });
  const gives = async (call, text) => {
    const { result } = await next({ calls: [call] });
    check(result.includes(text), `${call[0]} gave: ${result}`);
  };
  const passes = async (answer) => {
    const { reply } = await next({ answer });
    check(!reply.includes("⚠️"), `A true answer was marked: ${reply}`);
  };
  const steps = {
    attach: async () => {
      first = await ask({ files: [file] });
    },
    "index for the library": () => next({ calls: [["search_library", { query: "depot" }]] }),
    "check a quote": () => passes(`It says "${FACT}" [1].`),
    "check a claim": () => passes("After 47 years, the north depot was closed in 2019 [1]."),
    "record a finding": () => gives(["record_finding", { claim: "It closed.", source: 1, quote: FACT }], "#1"),
    read: () => gives(["read_file", { path: file.name }], FACT),
    "find in it": () => gives(["read_file", { path: file.name, find: "north depot" }], FACT),
    ...(file.name.endsWith(".csv") && {
      query: () => gives(["query_table", { sql: "SELECT count(*) FROM orders" }], "Result"),
      "save a query": () => gives(["query_table", { sql: "SELECT * FROM orders", save_as: "all.csv" }], "Saved"),
    }),
    erase: async () => {
      chat.remove(first);
      await gives(["read_file", { path: file.name }], "does not exist");
    },
  };
  const rows = {};
  for (const [name, step] of Object.entries(steps)) rows[name] = await measure(step);
  return rows;
}

export async function attachment() {
  const rows = {};
  for (const make of [prose, table]) {
    for (const size of [2.4, 24]) {
      const steps = await useFile(await startWatchedWorld(), make(size * MB));
      for (const [name, row] of Object.entries(steps)) rows[`${size} MB of ${make.name}: ${name}`] = row;
      await cleanUp();
    }
  }
  return rows;
}

/** The other inputs that have a stated limit, up to that limit. */
export async function limits() {
  const rows = {};
  for (const share of [0.1, 1]) {
    const { ask, measure, chat, publish } = await startWatchedWorld({ MODEL_CONTEXT: "200000" });
    const text = (characters) => prose(characters).bytes.toString().slice(0, characters);
    const use = async (name, args, expected) => {
      const { thread, result } = await ask({ calls: [[name, args]] });
      const shown = [result, ...chat.replies(thread).map((reply) => reply.text)].join("\n");
      check(shown.includes(expected), `${name} gave: ${shown}`);
    };
    const section = () => `## Part\n\n${sentence()} **${sentence()}**\n\n- ${sentence()}\n- ${sentence()}\n\n`;
    const markdown = Array.from({ length: 800 * share }, section).join("");
    const url = publish("/long", page(2 * MB * share));
    let long;
    await ask();
    const steps = {
      [`a message of ${99_000 * share} characters`]: async () => {
        long = await ask({ text: text(99_000 * share) });
      },
      [`erase those ${99_000 * share}`]: async () => {
        chat.remove(long);
        await ask({ thread: long.thread });
      },
      [`a note of ${50_000 * share} characters`]: () =>
        use("memory_write", { key: "long", value: text(50_000 * share) }, "Saved"),
      [`a document of ${markdown.length} characters`]: () =>
        use("write_document", { path: "long.docx", markdown }, "📄 long.docx"),
      [`find in a page of ${2 * share} MB`]: () => use("read_page", { url, find: "north depot" }, FACT),
    };
    for (const [name, step] of Object.entries(steps)) rows[name] = await measure(step);
    await cleanUp();
  }
  return rows;
}

export async function reread() {
  const [rows, file] = [{}, prose(MB)];
  for (const reads of [0, 1, 10]) {
    const { ask, bot, DATA_DIR } = await startWorld();
    const { thread } = await ask({ files: [file] });
    for (let read = 0; read < reads; read++) await ask({ thread, calls: [["read_file", { path: file.name }]] });
    await ask({ thread, calls: [["search_library", { query: "depot" }]] });
    await bot.call("stop");
    const stored = statSync(join(DATA_DIR, "threadwright.sqlite")).size;
    rows[`${reads} reads of 1 MB`] = { "database, MB": rounded(stored / MB) };
    await cleanUp();
  }
  return rows;
}

export async function pages() {
  const rows = {};
  for (const size of [0.2, 2, 20]) {
    const { ask, measure, publish } = await startWorld();
    const calls = [["read_page", { url: publish("/page", page(size * MB)) }]];
    let result;
    const cost = await measure(async () => {
      ({ result } = await ask({ calls }));
    });
    rows[`${size} MB`] = { ...cost, outcome: result.includes(FACT) ? "read" : result.slice(-60) };
    await cleanUp();
  }
  return rows;
}

/** From the mention to the answer. The first sum has to start the calculator's process. */
export async function crowded() {
  const rows = {};
  for (const [count, size] of [
    [0, 0],
    [4, 0.1],
    [4, 1],
    [4, 10],
  ]) {
    const { ask, publish } = await startWorld();
    const html = page(size * MB);
    await ask();
    const times = [];
    for (let round = 0; round <= Math.min(ROUNDS, 3); round++) {
      const read = (_, n) => ask({ calls: [["read_page", { url: publish(`/${round}/${n}`, html) }]] });
      const reading = Promise.all(Array.from({ length: count }, read));
      await sleep(500);
      const began = performance.now();
      const { result } = await ask({ calls: [["calculate", { expression: "2+2" }]] });
      times.push(Math.round(performance.now() - began));
      check(result.includes("4"), `calculate gave: ${result}`);
      await reading;
    }
    const [first, ...later] = times;
    rows[count ? `${count} pages of ${size} MB` : "alone"] = { "first ms": first, "later ms": quantile(later, 0.5) };
    await cleanUp();
  }
  return rows;
}
