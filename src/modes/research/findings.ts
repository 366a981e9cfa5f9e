import { wordsOf } from "../../core/ports/notes.ts";
import type { EventOf } from "../../core/thread/events.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { head } from "../../core/tokens.ts";
import type { Quote } from "../../documents/support.ts";
import { escapeMarkdown } from "../../markdown/text.ts";

export interface Finding {
  number: number;
  /** The position of the event that first recorded it. */
  seq: number;
  claim: string;
  question?: string;
  evidence: Quote[];
  contradicts?: number;
  /** The later finding that takes its place. */
  supersededBy?: number;
  /** It has been disputed at some time, whatever the votes now are. */
  wasDisputed?: boolean;
  /** Each person's latest vote, by their id. */
  votes: Map<string, EventOf<"vote"> & { seq: number }>;
}

/** The findings that no later one has replaced. */
export function standing(findings: Finding[]): Finding[] {
  return findings.filter(({ supersededBy }) => !supersededBy);
}

export function disputesOf({ votes }: Finding): (EventOf<"vote"> & { seq: number })[] {
  return [...votes.values()].filter(({ disputed }) => disputed);
}

export function disputeText({ by, finding, reason }: EventOf<"vote">): string {
  return `${by.name} disputes finding #${finding}${reason ? `: ${reason}` : "."}`;
}

const LEAST_TOKENS_A_FINDING = 24;

/** The findings for the model, within a size. When there are too many, the first and the latest stay. */
export function findingsDigest(all: Finding[], tokens: number, quoted = false): string {
  const findings = standing(all);
  const half = Math.max(Math.floor(tokens / LEAST_TOKENS_A_FINDING / 2), 1);
  const shown = findings.length > half * 2 ? [...findings.slice(0, half), ...findings.slice(-half)] : findings;
  const lines = shown.map((finding) => {
    const [{ source, quote } = { source: 0, quote: "" }] = finding.evidence;
    const label = `- #${finding.number}${disputesOf(finding).length ? " (disputed)" : ""}`;
    const whole = quoted ? `${finding.claim} "${quote}"` : finding.claim;
    const tokensEach = tokens / shown.length - 8;
    return `${label} ${head(whole, tokensEach) === whole ? whole : head(finding.claim, tokensEach)} [${source}]`;
  });
  if (shown !== findings) lines.splice(half, 0, `(${findings.length - shown.length} more are recorded.)`);
  return lines.join("\n");
}

/** The share of the first text's words that the second has too. */
export function overlap(words: string[], text: string): number {
  const others = new Set(wordsOf(text));
  return words.filter((word) => others.has(word)).length / words.length;
}

/**
 * Tests whether a finding says the same as a claim. One changed word can reverse a claim, so it must have the same words
 * in the same order, or be a close rewording that rests on the same quote.
 */
export function restatedBy(claim: string, quote: string): (finding: Finding) => boolean {
  const figures = (text: string): string =>
    wordsOf(text)
      .filter((word) => /\d|^(no|not|never)$/.test(word))
      .sort()
      .join();
  const [claimed, quoted] = [gistOf(claim), gistOf(quote)];
  return (finding) => {
    const { claim: known, evidence } = finding;
    if (keptGist(finding, known) === claimed) return true;
    const sameQuote = evidence
      .map((one) => keptGist(one, one.quote))
      .some((gist) => gist.includes(quoted) || quoted.includes(gist));
    return sameQuote && figures(known) === figures(claim) && overlap(wordsOf(claim), known) >= 0.6;
  };
}

function gistOf(text: string): string {
  return wordsOf(text)
    .filter((word) => !/^(a|an|the)$/.test(word))
    .join(" ");
}

/** Each new claim is compared with every finding, whose claim and quotes never change. */
const gists = new WeakMap<Finding | Quote, string>();

function keptGist(owner: Finding | Quote, text: string): string {
  const gist = gists.get(owner) ?? gistOf(text);
  gists.set(owner, gist);
  return gist;
}

/** What a paused run shows. */
export function soFar({ research: { findings } }: ThreadState): string {
  return findings.length
    ? `**Findings so far**\n${findingsDigest(
        findings.map((one) => ({ ...one, claim: escapeMarkdown(one.claim) })),
        2000,
      )}`
    : "I have recorded no findings yet.";
}
