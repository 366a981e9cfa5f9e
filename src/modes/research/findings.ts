import type { EventOf } from "../../core/events.ts";
import { head } from "../../core/tokens.ts";

export interface Finding {
  number: number;
  /** The position of the event that first recorded it. */
  seq: number;
  claim: string;
  evidence: { source: number; quote: string }[];
  contradicts?: number;
  /** Each person's latest, by their id. */
  votes: Map<string, EventOf<"vote"> & { seq: number }>;
}

export function disputesOf({ votes }: Finding): (EventOf<"vote"> & { seq: number })[] {
  return [...votes.values()].filter(({ disputed }) => disputed);
}

export function disputeText({ by, finding, reason }: EventOf<"vote">): string {
  return `${by.name} disputes finding #${finding}${reason ? `: ${reason}` : "."}`;
}

const LEAST_TOKENS_A_FINDING = 24;

/** The findings for the model, within a size. When there are too many, the first and the latest stay. */
export function findingsDigest(findings: Finding[], tokens: number, quoted = false): string {
  const half = Math.max(Math.floor(tokens / LEAST_TOKENS_A_FINDING / 2), 1);
  const shown = findings.length > half * 2 ? [...findings.slice(0, half), ...findings.slice(-half)] : findings;
  const lines = shown.map((finding) => {
    const [{ source, quote } = { source: 0, quote: "" }] = finding.evidence;
    const label = `- #${finding.number}${disputesOf(finding).length ? " (disputed)" : ""}`;
    const whole = quoted ? `${finding.claim} "${quote}"` : finding.claim;
    const room = tokens / shown.length - 8;
    return `${label} ${head(whole, room) === whole ? whole : head(finding.claim, room)} [${source}]`;
  });
  if (shown !== findings) lines.splice(half, 0, `(${findings.length - shown.length} more are recorded.)`);
  return lines.join("\n");
}
