import { resolve } from "node:path";
import fc from "fast-check";
import { it } from "vitest";
import { PARSERS, parsersFrom } from "./parsers.mjs";

const parse = await parsersFrom((path: string) => import(resolve(`${path}.ts`)));

it.each(Object.entries(PARSERS))("no text makes the parser of %s throw", async (name, { marks }) => {
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...marks, " ", "\n") },
    fc.string({ maxLength: 4 }),
    fc.string({ unit: "binary", maxLength: 2 }),
    fc.constantFrom("\ud83d", "\0", "\r\n", "__proto__", "constructor"),
  );
  const repeated = fc.tuple(piece, fc.constantFrom(1, 1, 1, 1, 1, 2, 40)).map(([text, times]) => text.repeat(times));
  const text = fc.array(repeated, { maxLength: 30, size: "max" }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.asyncProperty(text, async (input) => void (await parse[name](input))),
    { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) },
  );
});
