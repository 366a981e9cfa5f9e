import { join } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { prepareModel } from "../src/cli/prepare.ts";
import { loadSettings } from "../src/config.ts";
import { messageOf } from "../src/core/errors.ts";
import { evaluate, type Options } from "./run.ts";
import { LOOPS, table } from "./score.ts";

function whole(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

const options = program
  .name("npm run eval --")
  .description("Compares our loop with two bare ones on the configured model. Run it again to resume.")
  .requiredOption("--data <folder>", "the four data files that docs/models.md lists")
  .option("--out <file>", "where results are appended (default: eval.jsonl in DATA_DIR)")
  .option("--count <number>", "items of each set", whole, 30)
  .option("--skip <number>", "items to pass over at the start of each set", whole, 0)
  .addOption(new Option("--loops <names...>", "the loops to run").choices(LOOPS).default(LOOPS))
  .parse()
  .opts<Omit<Options, "out"> & { out?: string }>();

try {
  const settings = loadSettings();
  const model = await prepareModel(settings, "never", console.error);
  const out = options.out ?? join(settings.DATA_DIR, "eval.jsonl");
  const results = await evaluate(settings, model, { ...options, out }, ({ id, loop, correct }, left) =>
    console.error(`${id} ${loop}: ${correct ? "right" : "wrong"}, ${left} to go`),
  );
  console.log(`${model}, from ${out}. Calls and tokens are means for one item.\n\n${table(results)}`);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
