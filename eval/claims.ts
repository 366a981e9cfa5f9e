import { join } from "node:path";
import { z } from "zod";
import { review } from "../src/citations/review.ts";
import type { Records } from "../src/core/ports/store.ts";
import { readRows } from "./rows.ts";

const LABELS = ["supported", "partially_supported", "not_supported"] as const;
const wiceRow = z.object({ claim: z.string(), label: z.enum(LABELS), evidence: z.array(z.string()) });

/** How many of WiCE's claims the check marks, when each is an answer that cites its page. No model is called. */
export async function scoreClaims(dataFolder: string): Promise<string> {
  const sources = [{ number: 1, address: "page", title: "", keys: ["page"] }];
  const results: { label: string; marked: boolean; doubted: boolean }[] = [];
  for (const { claim, label, evidence } of readRows(join(dataFolder, "wice.jsonl"), wiceRow)) {
    const records = { get: async () => evidence.join("\n") } as unknown as Records;
    const { problems, doubts } = await review(
      records,
      { sources, links: new Map() },
      `${claim.replace(/\.$/, "")} [1].`,
    );
    results.push({ label, marked: problems.length > 0, doubted: problems.length === 0 && doubts.length > 0 });
  }
  const rows = LABELS.map((label) => {
    const all = results.filter((result) => result.label === label);
    const share = (outcome: "marked" | "doubted"): string => {
      const { length } = all.filter((result) => result[outcome]);
      return `${length} (${Math.round((100 * length) / (all.length || 1))}%)`;
    };
    return `| ${label.replace("_", " ")} | ${all.length} | ${share("marked")} | ${share("doubted")} |`;
  });
  return ["| Label | Claims | Marked | Left in doubt |", "|---|---|---|---|", ...rows].join("\n");
}
