// Reads numbers as people write them, and decides whether one stands for another.
import { type Unit, unitAt } from "./units.ts";

const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split(" ");
const WORDS = new Map([
  ...SMALL.map((word, at) => [word, at] as const),
  ...TENS.map((word, at) => [word, at * 10 + 20] as const),
  ...[...ORDINALS, ...SMALL.slice(13).map((word) => `${word}th`), "twentieth"].map(
    (word, at) => [word, at + 1] as const,
  ),
]);
const SCALES = new Map(
  Object.entries({ dozen: 12, hundred: 100, thousand: 1e3, k: 1e3, lakh: 1e5, million: 1e6, m: 1e6, mn: 1e6 }).concat(
    Object.entries({ crore: 1e7, billion: 1e9, b: 1e9, bn: 1e9, trillion: 1e12, tn: 1e12 }),
  ),
);
/** Words that a source may have where an answer has a percentage. */
const SHARES = new Map(Object.entries({ half: 2, halved: 2, third: 3, quarter: 4, fifth: 5, tenth: 10, doubled: 1 }));

const anyOf = (words: Iterable<string>): string => `(?:${[...words].join("|")})`;
const SCALE = anyOf([...SCALES.keys()].filter((word) => word.length > 2));
const SPELLED = anyOf([...WORDS.keys(), SCALE, ...SHARES.keys(), "thirds", "quarters", "fifths"]);
const DIGITS = String.raw`\d{1,3}(?:[ \u00a0\u202f'’]\d{3}(?!\d)){1,5}(?:[.,]\d{1,9})?|\d{1,20}(?:[.,]\d{1,20}){0,5}`;
const NUMBER = new RegExp(
  String.raw`(?<![a-z\d])(${DIGITS})(?:[\s-]?(${SCALE}|[mbt]n|[kmb])\b)?|\b${SPELLED}(?:(?:[ -]|(?<=hundred|thousand) and )${SPELLED}){0,8}\b`,
  "gi",
);

export interface Figure {
  text: string;
  /** What it may mean: "1.200" is 1.2 or 1200. `step` is the value of its last digit. */
  readings: { value: number; step: number }[];
  unit?: Unit;
  year: boolean;
  /** The words just before and after it. */
  before: string;
  after: string;
}

export function figuresIn(text: string): Figure[] {
  return [...text.matchAll(NUMBER)].map(({ 0: whole, 1: digits, 2: suffix = "", index }) => {
    const before = text.slice(Math.max(index - 24, 0), index);
    const after = text.slice(index + whole.length, index + whole.length + 30);
    const unit = unitAt(/^m$/i.test(suffix) && !/[$€£]$/.test(before) ? suffix : after.replace(RANGE_END, ""));
    const scale = SCALES.get((suffix || SCALE_AHEAD.exec(after)?.[1] || "").toLowerCase());
    // "5m" is five metres or five million.
    const scales = scale ? (suffix.length > 1 ? [scale] : [1, scale]) : [1];
    const readings = digits ? scales.flatMap((by) => readDigits(digits, by)) : readWords(whole.toLowerCase());
    const century = /\b(\d\d)\d\d[–/-]$/.exec(before)?.[1];
    if (century && whole.length === 2) readings.push({ value: Number(century + whole), step: 1 });
    const year = /^(?:1\d|20)\d\d$/.test(whole) && (/^s\b/.test(after) || !(unit || isCount(before, after)));
    return { text: whole, readings, unit: year ? undefined : unit, year, before, after };
  });
}

/** In "3 to 5 million" and "3–5 km", the first number shares the scale or the unit of the second. */
const RANGE_END = /^ ?(?:[–-]|to|and) ?[\d.,]{1,12}/;
const SCALE_AHEAD = new RegExp(`${RANGE_END.source} (${SCALE})`);

/** "1200 homes" is a count, and "the 1966 floods" and "in 1966 prices rose" have a year. */
function isCount(before: string, after: string): boolean {
  return (
    /^ (?:people|[a-z]{3,20}s)\b/.test(after) &&
    !/\b(?:[Ii]n|[Tt]he|its|his|her|their|[Bb]y|[Ss]ince|from|until|[A-Z][a-z]{1,20}) $|[,\s] $/.test(before)
  );
}

function readDigits(digits: string, scale: number): Figure["readings"] {
  const bare = digits.replace(/[^\d.,]/g, "");
  const read = (whole: string, fraction = ""): Figure["readings"][number] => ({
    value: Number(`${whole.replace(/\D/g, "")}.${fraction}`) * scale,
    step: scale / 10 ** fraction.length,
  });
  const [, whole, fraction] = /^(.+)[.,](\d+)$/.exec(bare) ?? [];
  const grouped = fraction === undefined || (fraction.length === 3 && whole !== "0");
  // A row of a table may run numbers together with a comma or a space.
  const pieces = /[ ,]/.test(digits) && (!grouped || digits.includes(" ")) ? digits.split(/[ ,]/) : [];
  return [
    ...(grouped ? [read(bare)] : []),
    ...(whole ? [read(whole, fraction)] : []),
    ...pieces.map((piece) => ({ value: Number(piece), step: 1 })),
  ];
}

function readWords(text: string): Figure["readings"] {
  const words = text.split(/[ -]/);
  let [done, open] = [0, 0];
  for (const word of words) {
    const scale = SCALES.get(word) ?? 1;
    open = scale > 1 ? (open || 1) * scale : open + (WORDS.get(word) ?? (word === "half" ? 0.5 : 0));
    if (scale >= 1000) [done, open] = [done + open, 0];
  }
  const parts = SHARES.get(words.at(-1)?.replace(/s$/, "") ?? "");
  const share = parts ? [(100 * (words.length > 1 ? (WORDS.get(words[0] ?? "") ?? 1) : 1)) / parts] : [];
  const step = SCALES.get(words.at(-1) ?? "") ?? 1;
  return [done + open, ...share, ...words.flatMap((word) => WORDS.get(word) ?? [])].map((value) => ({ value, step }));
}

/** A test of whether a figure is a value, or what is left of it after rounding. */
export function standsFor({ readings, year, before, after }: Figure): (exact: number) => boolean {
  const [below, above] = leewayAfter(before);
  const ranges = readings.map(({ value, step }): [number, number] => {
    if (year) return [value, /^'?s\b/.test(after) ? value + 9 : value];
    const zeros = 10 ** (/0{0,20}$/.exec(`${Math.round(value / step)}`)?.[0].length ?? 0);
    const rounding = Math.max(step / 2, Math.min((step * zeros) / 2, value / 10));
    return [value - Math.max(rounding, value * below), value + Math.max(rounding, value * above)];
  });
  return (exact) => ranges.some(([least, most]) => exact >= least && exact <= most);
}

/** How far below and above a number the true one may lie, as shares of it. */
function leewayAfter(words: string): [number, number] {
  if (/(?:over|above|more than|at least|exceed\w{0,3}|>) ?[$€£]?$/i.test(words)) return [0, 0.5];
  if (/(?:under|below|(?:less|fewer) than|up to|<) ?[$€£]?$/i.test(words)) return [0.3, 0];
  return /(?:about|around|roughly|approximately|nearly|almost|some|[~≈]) ?[$€£]?$/i.test(words) ? [0.1, 0.1] : [0, 0];
}
