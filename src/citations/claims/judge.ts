// Decides what code can of one claim. It finds what is missing, and never that a claim is true.

import { englishness, stemOf, termsIn, wordsIn } from "../words.ts";
import { type Detail, missingDetails, missingFrom } from "./details.ts";
import { type Evidence, passagesWith } from "./evidence.ts";
import { namesToCheck } from "./names.ts";
import { disagree } from "./negation.ts";
import { figuresIn } from "./numbers.ts";

/**
 * The share of a claim's words that its sources must have `anywhere`, and `together` in their best passages, unless no
 * more than `free` are missing, as in a short paraphrase. A snippet has fewer words to share than a page.
 */
const PAGE = { anywhere: 0.5, together: 1 / 3, free: 4 };
const SNIPPET = { anywhere: 0.3, together: 0, free: 5 };
const SNIPPET_STEMS = 100;
/** A passage with this share of a claim's words is about the same thing, and with the next, nearly the same text. */
const CLOSE = 0.7;
const VERBATIM = 0.9;
const LONG_CLAIM = 8;
const AGGREGATE = /\b(?:total|sum|average|mean|median|combined|rows|entries|records)\b/i;

export interface Grounds {
  /** The sources that the claim cites. */
  cited: Evidence[];
  /** Those that the rest of its sentence cites, which may hold its subject. */
  beside: Evidence[];
  /** The asker's question, and what tools calculated. */
  given: Evidence;
  /** Whether the answer as a whole is in English. */
  english: boolean;
}

export interface Verdict {
  /** Why the claim is to be marked. */
  flaw?: string;
  /** Set when code cannot decide. Higher is more doubtful. */
  doubt?: number;
  passages: string[];
}

/** A `fragment`, such as a table's cell, is held only to its names, numbers and dates. */
export function judge(claim: string, grounds: Grounds, fragment: boolean): Verdict {
  const { cited, beside, given } = grounds;
  const all = termsIn(claim);
  // Words that only echo the question count neither for a claim nor against it.
  const terms = all.filter((term) => has(cited, term) || !has([given, ...beside], term));
  const shareIn = (text: string): number => {
    const stems = new Set(termsIn(text));
    return terms.filter((term) => stems.has(term)).length / (terms.length || 1);
  };
  const passages = cited.flatMap((one) => passagesWith(one, all, 3)).sort((a, b) => shareIn(b) - shareIn(a));
  const [best = ""] = passages;
  const language = languageOf(claim, grounds);

  const near = [...passages.slice(0, cited.length + 1), ...given.passages.slice(0, 2)].join("\n");
  const missing = lacking(claim, grounds, near).filter((detail) => language === "english" || isInDigits(detail));

  const found = terms.filter((term) => has(cited, term)).length;
  const aside = terms.length >= LONG_CLAIM && isAside(missing, claim, best);
  if (missing.length > 0 && !aside)
    return { flaw: `lacks ${[...new Set(missing.map(({ text }) => text))].join(", ")}`, passages };
  if (language === "other" || fragment || terms.length === 0) return { passages };

  if (language === "english") {
    const closest = passages.filter((passage) => shareIn(passage) >= Math.max(CLOSE, shareIn(best)));
    if (terms.length > 1 && closest.length > 0 && closest.every((passage) => disagree(claim, passage)))
      return { flaw: "says the opposite", passages };
    const size = cited.reduce((sum, { stems }) => sum + stems.size, 0);
    const matched = found + figuresIn(claim).length;
    const { anywhere, together, free } = size > SNIPPET_STEMS ? PAGE : SNIPPET;
    const thin =
      terms.length - found > free && (found / terms.length < anywhere || shareIn(passages.join(" ")) < together);
    if (thin || (matched === 0 && terms.length > 2)) return { flaw: "has few of its words", passages };
  }
  // A model that sees only the passages would reject a number that was calculated.
  if (missingDetails(claim, cited, "").some(({ kind }) => kind === "number")) return { passages };
  const scattered = missingFrom(claim, best).length > 0;
  if (shareIn(best) >= VERBATIM && !scattered) return { passages };
  return { doubt: Number(scattered) + 2 - found / terms.length - shareIn(best), passages };
}

/** A number must be in the claim's own sources. A name or a date may come from any that its sentence cites. */
function lacking(claim: string, { cited, beside, given }: Grounds, near: string): Detail[] {
  const own = missingDetails(claim, [...cited, given], near);
  const shared = beside.length ? missingDetails(claim, [...cited, ...beside, given], near) : own;
  // The sum of a table's column is in no row of it.
  const summed = AGGREGATE.test(claim) && !cited.every((one) => one.english);
  return [...own.filter(({ kind }) => kind === "number" && !summed), ...shared.filter(({ kind }) => kind !== "number")];
}

/**
 * A long claim often has one name, such as its subject's, that the source puts another way. It is a different name
 * only if the passage has one of its own after the same word.
 */
function isAside([only, ...others]: Detail[], claim: string, passage: string): boolean {
  if (only?.kind !== "name" || others.length > 0) return false;
  const wordBefore = (name: string, text: string): string => wordsIn(text.slice(0, text.indexOf(name))).at(-1) ?? "";
  const terms = termsIn(claim);
  const rivals = namesToCheck(passage).filter((name) => !termsIn(name).some((term) => terms.includes(term)));
  return !rivals.some((name) => wordBefore(name, passage) === wordBefore(only.text, claim));
}

function has(evidence: Evidence[], stem: string): boolean {
  return evidence.some(({ stems }) => stems.has(stem));
}

/** `english` and `same` mean that the claim and its sources share a language. */
function languageOf(claim: string, { cited, english }: Grounds): "english" | "same" | "other" {
  const words = wordsIn(claim).filter((word) => word.length > 1 && !/^\p{Lu}/u.test(word));
  const shared = words.filter((word) => has(cited, stemOf(word))).length >= words.length / 2;
  const own = englishness(claim);
  if (cited.every((one) => one.english) && (own > 0 || (own === 0 && (english || shared)))) return "english";
  return shared && words.length > 1 ? "same" : "other";
}

/** Across languages, names and months are spelled anew, small numbers are words, and large ones have other scales. */
function isInDigits({ kind, text }: Detail): boolean {
  return kind === "year" || (kind === "number" && /^(?=(?:\D?\d){3})[\d.,]{3,20}(?: m)?$/.test(text));
}
