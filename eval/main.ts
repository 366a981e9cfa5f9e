import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, InvalidArgumentError, Option, program } from "commander";
import { messageOf } from "../src/core/errors.ts";
import { prepareModel } from "../src/local-model/prepare.ts";
import { createLog } from "../src/runtime/log.ts";
import { loadSettings } from "../src/settings/index.ts";
import { scoreClaims } from "./claims.ts";
import { scorePlans } from "./plans.ts";
import type { Product } from "./product.ts";
import { type ResearchOptions, scoreResearch, WAYS } from "./research.ts";
import { scoreTables, type TableOptions } from "./tables/score.ts";
import { WORKBOOKS } from "./tables/workbooks.ts";
import { SETS } from "./tools/items.ts";
import { evaluate, type Options } from "./tools/run.ts";
import { LOOPS, table } from "./tools/score.ts";

const DATA = ["--data <folder>", "the data files that docs/evaluation.md lists"] as const;

function whole(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

/** An evaluation of the configured model. `score` gives its table. */
function onModel<Given>(
  command: Command,
  file: string,
  score: (product: Product, options: Given & { out: string }) => Promise<string>,
): void {
  command
    .option("--out <file>", `where results are appended (default: ${file} in DATA_DIR)`)
    .option("--count <number>", "how many items, of each set", whole, 30)
    .option("--skip <number>", "items to pass over first", whole, 0)
    .action(async (options: Given & { out?: string }) => {
      const settings = loadSettings();
      const model = await prepareModel(settings, "never", console.error);
      const out = options.out ?? join(settings.DATA_DIR, file);
      mkdirSync(dirname(out), { recursive: true });
      const figures = await score(
        { settings, model, log: createLog(settings.LOG_LEVEL ?? "silent") },
        { ...options, out },
      );
      console.log(`${model}, from ${out}. Calls and tokens are for one item.\n\n${figures}`);
    });
}

function appendingTo(out: string): (result: object) => void {
  return (result) => {
    appendFileSync(out, `${JSON.stringify(result)}\n`);
    console.error(JSON.stringify(result).slice(0, 150));
  };
}

program.name("npm run eval --");

onModel<Options>(
  program
    .command("tools", { isDefault: true })
    .description("Compares our loop with two bare ones. Run it again to resume.")
    .requiredOption(...DATA)
    .addOption(new Option("--loops <names...>", "the loops to run").choices(LOOPS).default(LOOPS))
    .addOption(new Option("--sets <names...>", "the sets to run").choices(SETS).default(SETS)),
  "eval.jsonl",
  async ({ settings, model }, options) =>
    table(
      await evaluate(settings, model, options, ({ id, loop, correct }, left) =>
        console.error(`${id} ${loop}: ${correct ? "right" : "wrong"}, ${left} to go`),
      ),
    ),
);

onModel<ResearchOptions>(
  program
    .command("research")
    .description("Asks two-step questions over a loopback web.")
    .requiredOption(...DATA)
    .addOption(new Option("--ways <names...>", "how to answer them").choices(WAYS).default(WAYS)),
  "research.jsonl",
  (product, options) => scoreResearch(product, options, appendingTo(options.out)),
);

onModel<{ skip: number; count: number }>(
  program.command("plans").description("Carries out five small plans."),
  "plans.jsonl",
  (product, options) => scorePlans(product, options, appendingTo(options.out)),
);

onModel<TableOptions>(
  program
    .command("tables")
    .description("Asks ten questions about a workbook of two sheets.")
    .addOption(new Option("--workbook <name>", "which one").choices(Object.keys(WORKBOOKS)).default("sales")),
  "tables.jsonl",
  (product, options) => scoreTables(product, options, appendingTo(options.out)),
);

program
  .command("claims")
  .description("Scores the claim check. It calls no model.")
  .requiredOption(...DATA)
  .action(async ({ data }: { data: string }) => console.log(await scoreClaims(data)));

await program.parseAsync().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
