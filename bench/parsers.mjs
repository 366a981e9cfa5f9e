// Times each parser on repetitive input at 10 and 100 times its usual size. Linear growth gives a ratio of 10, and
// quadratic growth 100. Usage: node bench/parsers.mjs [PARSER], after a build.
import { PARSERS, parsersFrom } from "../test/parsers.mjs";

const WORST_ALLOWED = 30;
/** Below this, a ratio is mostly noise. */
const LEAST_MS = 2;

const parse = await parsersFrom((path) => import(`../dist/${path}.js`));

/** Processor time, so that a busy machine does not count. */
async function time(name, text, tries) {
  let best = Number.POSITIVE_INFINITY;
  for (let left = tries; left > 0; left--) {
    const before = process.cpuUsage();
    await parse[name](text);
    const { user, system } = process.cpuUsage(before);
    best = Math.min(best, (user + system) / 1000);
  }
  return best;
}

async function growth(name, [start, unit], tries) {
  const sized = (times) => `${start}${unit.repeat(Math.ceil((PARSERS[name].usual * times) / unit.length))}x`;
  const [small, large] = [await time(name, sized(10), tries), await time(name, sized(100), tries)];
  return { input: JSON.stringify([start, unit]), ms: large, ratio: large / Math.max(small, LEAST_MS) };
}

const rows = [];
for (const name of process.argv[2] ? [process.argv[2]] : Object.keys(PARSERS)) {
  const { marks } = PARSERS[name];
  // Each mark repeated, alone and with its neighbour, and each followed by a run of white space.
  const inputs = marks.flatMap((mark, at) => [
    ["", mark],
    ["", mark + marks[(at + 1) % marks.length]],
    [mark, at % 2 ? " " : "\n"],
  ]);
  const results = [];
  for (const input of inputs) {
    const first = await growth(name, input, 1);
    const result = first.ratio > 15 && first.ms < 2000 ? await growth(name, input, 3) : first;
    if (result.ratio > WORST_ALLOWED) console.error(name, result);
    results.push(result);
  }
  const { input, ratio } = results.reduce((worst, one) => (one.ratio > worst.ratio ? one : worst));
  const slowest = Math.round(Math.max(...results.map(({ ms }) => ms)));
  rows.push({
    parser: name,
    inputs: inputs.length,
    "worst ratio": Number(ratio.toFixed(1)),
    input,
    "slowest ms": slowest,
  });
}
console.table(rows);
if (rows.some((row) => row["worst ratio"] > WORST_ALLOWED)) process.exitCode = 1;
