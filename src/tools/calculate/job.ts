import type { BigNumber, MathJsInstance, MathNode } from "mathjs";
// @ts-expect-error This build has no types, but it loads ten times faster than the package's main entry.
import mathjs from "mathjs/lib/browser/math.js";
import { toMathjs } from "./notation.ts";

/** The calculation keeps more digits than these, and its rounding errors stay in the extra ones. */
const TRUSTED_DIGITS = 400;
const EXACT_DIGITS = 380;
const SHOWN_DIGITS = 15;
const MAX_RESULT_LENGTH = 2000;
/** These change the shared instance, or evaluate text that has not been checked. */
const FORBIDDEN = /^(import|createUnit|config|reviver|evaluate|parser?|compile|simplify\w*|derivative|resolve|help)$/;
const CANCELS = /^(add|subtract|sin|cos|tan|log)$/;
const NEEDS_EVERY_DIGIT = /^(mod|gcd|lcm|isPrime|equal|unequal|sin|cos|tan)$/;

const math: MathJsInstance = mathjs.create({ number: "BigNumber", precision: 450, relTol: 1e-320, absTol: 0 });
math.createUnit({ mph: "1 mi/h", kph: { definition: "1 km/h", aliases: ["kmh"] } });

/** The value as text, after "≈" if it is rounded. */
export function run(expression: string): string {
  const tree = math.parse(toMathjs(expression));
  tree.traverse(check);
  let outOfRange = false;

  /** Sees each step's value, to tell rounding noise and lost digits from a true result. */
  function watch(value: unknown, step: string): unknown {
    if (outOfRange && (NEEDS_EVERY_DIGIT.test(step) || (math.isBigNumber(value) && value.isZero()))) {
      throw new Error(`That needs more than ${TRUSTED_DIGITS} digits.`);
    }
    if (!math.isBigNumber(value)) return value;
    // At a right angle, tan gives noise with about half the working digits.
    if (!value.isFinite() || (step === "tan" && value.e > TRUSTED_DIGITS / 2)) {
      throw new Error("The result is undefined or infinite, as when dividing by zero.");
    }
    if (value.e < -TRUSTED_DIGITS && CANCELS.test(step) && !outOfRange) return math.bignumber(0);
    outOfRange ||= Math.abs(value.e) >= TRUSTED_DIGITS;
    return nearestWhole(value);
  }

  const scope = new Map<string, unknown>([
    ["watch", watch],
    ["percent", (value: BigNumber) => value.div(100)],
    ["ln", math.log],
    ["PI", math.pi],
  ]);
  const result: unknown = watched(tree).evaluate(scope);
  const value = math.isResultSet(result) ? result.entries.at(-1) : result;
  if (value === undefined || typeof value === "function") throw new Error("Give an expression, such as 2 * (3 + 4).");
  return show(inOwnUnit(value), outOfRange);
}

/** Rounds away the error in a value that should be whole, so that floor(1/3 * 3) is 1. */
function nearestWhole(value: BigNumber): BigNumber {
  const trusted = value.toSignificantDigits(TRUSTED_DIGITS);
  return trusted.isInteger() && value.e < EXACT_DIGITS ? trusted : value;
}

function check(node: MathNode): void {
  if (math.isSymbolNode(node) && FORBIDDEN.test(node.name)) throw new Error(`${node.name} is not available.`);
  if (math.isFunctionNode(node) && node.fn.name === "log" && node.args.length === 1) {
    throw new Error("log has two readings. Write ln(x), log10(x) or log(x, base).");
  }
}

function isPercentage(node: MathNode): boolean {
  if (math.isParenthesisNode(node)) return isPercentage(node.content);
  if (math.isOperatorNode(node)) return ["+", "-"].includes(node.op) && node.args.every(isPercentage);
  return math.isFunctionNode(node) && node.fn.name === "percent";
}

/** Passes every step through `watch`, reads 200 + 10% as 200 * (1 + 10%), and rounds a whole-number division down. */
function watched(node: MathNode): MathNode {
  if (math.isOperatorNode(node) && ["+", "-"].includes(node.op)) {
    const [base, change] = node.args;
    if (base && change && isPercentage(change) && !isPercentage(base)) {
      const factor = new math.OperatorNode(node.op, node.fn, [math.parse("1"), change]);
      return new math.OperatorNode("*", "multiply", [watched(base), factor]);
    }
  }
  if (math.isOperatorNode(node) && node.op === "./") {
    const quotient = watched(new math.OperatorNode("/", "divide", node.args));
    return new math.FunctionNode("floor", [quotient]);
  }
  const step = stepOf(node);
  const inner = node.map(watched);
  return step ? new math.FunctionNode("watch", [inner, new math.ConstantNode(step)]) : inner;
}

function stepOf(node: MathNode): string | undefined {
  if (math.isOperatorNode(node)) return node.fn;
  if (math.isFunctionNode(node)) return node.fn.name;
  return math.isConstantNode(node) ? "constant" : undefined;
}

/** Left alone, mathjs gives 3 ft * 4 ft in whichever unit of area it saw last. */
function inOwnUnit(value: unknown): unknown {
  if (!math.isUnit(value) || value.units.length < 2) return value;
  const names = new Set(value.formatUnits().match(/[a-z]\w*/gi));
  const power = value.units.reduce((sum, part) => sum + Number(part.power), 0);
  return names.size === 1 && power !== 0 ? value.to(`${[...names][0]}^${power}`) : value;
}

function show(value: unknown, outOfRange: boolean): string {
  let approximate = outOfRange;
  const text = math.format(value, (part: number | BigNumber) => {
    const number = math.bignumber(part).toSignificantDigits(TRUSTED_DIGITS);
    // Complex numbers and a few functions fall back to floating point.
    const exactDigits = typeof part === "number" ? SHOWN_DIGITS : EXACT_DIGITS;
    if (number.precision(true) <= exactDigits && number.decimalPlaces() <= 40) return number.toFixed();
    approximate = true;
    if (number.e >= 40 || number.e < -7) return number.toSignificantDigits(SHOWN_DIGITS).toExponential();
    return number.toSignificantDigits(Math.max(SHOWN_DIGITS, number.e + 5)).toFixed();
  });
  if (text.length > MAX_RESULT_LENGTH) throw new Error(`The result is longer than ${MAX_RESULT_LENGTH} characters.`);
  return approximate ? `≈ ${text}` : text;
}
