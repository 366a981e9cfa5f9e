// An index of a source, made once, so that each claim costs little more than looking up its words.
import { sentencesOf } from "../../markdown/sentences.ts";
import { englishness, stemOf, wordsIn } from "../words.ts";
import { datesIn, daysAndMonths } from "./dates.ts";
import { acronymsIn } from "./names.ts";
import { figuresIn } from "./numbers.ts";
import type { Unit } from "./units.ts";

const LONGEST_PASSAGE = 600;
const PIECE = new RegExp(String.raw`\S[\s\S]{0,${LONGEST_PASSAGE}}(?=\s|$)|\S{1,${LONGEST_PASSAGE}}`, "g");

export interface Evidence {
  english: boolean;
  /** Its sentences, with the long ones cut up. */
  passages: string[];
  /** The passages that each stem is in. */
  stems: Map<string, number[]>;
  acronyms: Set<string>;
  dates: Set<string>;
  /** The values that it has in each unit, or with none. */
  numbers: Map<Unit | "year" | undefined, Set<number>>;
}

export function evidenceOf(text: string): Evidence {
  const nothing = {
    passages: [],
    stems: new Map(),
    acronyms: new Set<string>(),
    dates: new Set<string>(),
    numbers: new Map(),
  };
  return extend({ ...nothing, english: englishness(text) > 0 }, text);
}

/** Adds the next part of a source. */
export function extend(evidence: Evidence, marked: string): Evidence {
  const text = marked.replace(/\]\([^\s)]{1,2000}\)|\\?\[\^?\d{1,3}\\?\]|[*\\[\]]/g, "");
  const stems = new Map<string, string>();
  for (const passage of sentencesOf(text).flatMap((sentence) => sentence.text.match(PIECE) ?? [])) {
    const at = evidence.passages.push(passage) - 1;
    for (const word of wordsIn(passage)) {
      const stem = stems.get(word) ?? stemOf(word);
      stems.set(word, stem);
      const places = evidence.stems.get(stem);
      if (!places) evidence.stems.set(stem, [at]);
      else if (places.at(-1) !== at) places.push(at);
    }
  }
  for (const acronym of acronymsIn(text)) evidence.acronyms.add(acronym);
  for (const date of daysAndMonths(datesIn(text).dates)) evidence.dates.add(date);
  // A source's "B52" or "USD300" has a number that an answer may write apart.
  for (const { readings, unit, year } of figuresIn(text.replace(/(?<=[a-z])(?=\d)/gi, " "))) {
    const kind = year ? "year" : unit;
    const values = evidence.numbers.get(kind) ?? new Set();
    evidence.numbers.set(kind, values);
    for (const { value } of readings) values.add(value);
  }
  return evidence;
}

/** The passages with most of these stems, best first. A rare stem counts for more. */
export function passagesWith({ passages, stems }: Evidence, wanted: string[], count: number): string[] {
  const scores = new Float32Array(passages.length);
  for (const places of wanted.map((stem) => stems.get(stem) ?? [])) {
    const rarity = Math.log(2 + passages.length / places.length);
    for (const at of places) scores[at] = (scores[at] ?? 0) + rarity;
  }
  const best: string[] = [];
  while (best.length < count) {
    const at = scores.reduce((top, score, index) => (score > (scores[top] ?? 0) ? index : top), 0);
    if (!scores[at]) break;
    best.push(passages[at] ?? "");
    scores[at] = 0;
  }
  return best;
}
