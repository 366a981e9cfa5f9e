import { z } from "zod";
import { piecesOf } from "../../citations/pieces.ts";
import { readerOf } from "../../citations/reader.ts";
import { review } from "../../citations/review.ts";
import { citedIn } from "../../citations/syntax.ts";
import { giveWay } from "../../core/pace.ts";
import { sliceOf } from "../../core/parts.ts";
import { wordsOf } from "../../core/ports/notes.ts";
import type { Records } from "../../core/ports/store.ts";
import { defineTool, type Tool } from "../../core/ports/tool.ts";
import { overlap, restatedBy, standing } from "./findings.ts";

const oneLine = (least: number, most: number): z.ZodType<string, string> =>
  z
    .string()
    .overwrite((text) => text.replace(/\s+/g, " ").trim())
    .refine((text) => text.length >= least && text.length <= most, `Give ${least} to ${most} characters.`);

/** Models write a number as 1, "1" or "#1". */
const numbered = z.preprocess(
  (value) => (typeof value === "string" ? Number(value.replace(/[[\]#]/g, "")) : value),
  z.number(),
);

export function researchTools(records: Records): Tool[] {
  const recordFinding = defineTool({
    name: "record_finding",
    group: "research",
    description: "Record a fact, with its source's number and an exact quote from it.",
    schema: z.object({
      claim: oneLine(5, 400),
      source: z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string()),
      quote: oneLine(8, 600),
      contradicts: numbered.optional().describe("An earlier finding that disagrees"),
      supersedes: numbered.optional().describe("An earlier finding that is out of date or wrong"),
    }),
    effect: "repeatable",
    async run(
      { claim, source: cited, quote, contradicts: named, supersedes: replaced },
      {
        state: {
          sources,
          research: { findings },
        },
      },
    ) {
      const source =
        citedIn(/^\d+$/.test(cited) ? `[${cited}]` : cited, sources)[0] ??
        sources.find(({ address }) => address === cited);
      if (!source)
        throw new Error(
          `there is no source ${cited}. ${sources.length ? `They go from 1 to ${sources.length}.` : "Search or read a page first."}`,
        );
      const { number } = source;
      // A title is no evidence.
      if (!(await readerOf(records).isQuoted(quote, [{ ...source, title: "" }]))) {
        const hint = await nearest(await piecesOf(records, source), quote);
        throw new Error(`that quote is not in [${number}]. Copy its words exactly.${hint}`);
      }

      const [contradicts, supersedes] = [named, replaced].map((one) => findings[(one ?? 0) - 1]?.number);
      const isRestated = restatedBy(claim, quote);
      const same = standing(findings).find(
        (finding) => ![contradicts, supersedes].includes(finding.number) && isRestated(finding),
      );
      if (same?.evidence.some(({ source }) => source === number))
        return { text: `That is already finding #${same.number}.` };
      const finding = {
        type: "finding",
        number: same?.number ?? findings.length + 1,
        claim,
        source: number,
        quote,
      } as const;
      return {
        text: `${same ? "Added to" : "Recorded as"} finding #${finding.number}.`,
        events: [{ ...finding, contradicts, supersedes }],
      };
    },
  });

  const sendMessage = defineTool({
    name: "send_message",
    group: "research",
    description: "Write to the team. With wait, pause for their reply.",
    schema: z.object({
      text: z.string().refine((text) => text.trim(), "The text is empty."),
      wait: z.boolean().optional(),
    }),
    effect: "repeatable",
    run: async ({ text, wait = false }, { state }) => ({
      text: wait ? "Sent. Any reply follows." : "Sent.",
      events: [{ type: "said", text: (await review(records, state, text)).text, asks: wait }],
    }),
  });

  const stop = defineTool({
    name: "stop",
    group: "research",
    description: "End the research and write the report.",
    schema: z.object({ reason: z.string().default("") }),
    effect: "repeatable",
    run: async () => ({ text: "The work is over. Write the report.", display: "", events: [{ type: "concluded" }] }),
  });
  return [recordFinding, sendMessage, stop];
}

/** Finds the sentence that a wrong quote paraphrases. A small model can correct itself once it is shown that. */
async function nearest(pieces: string[], quote: string): Promise<string> {
  const words = wordsOf(quote);
  const sentences = sliceOf(pieces, 0, 500_000)
    .split(/(?<=[.!?])\s|\n/)
    .filter((sentence) => sentence.length < 400);
  let best = { sentence: "", score: 0 };
  for (const sentence of sentences) {
    const score = overlap(words, sentence);
    if (score > best.score) best = { sentence, score };
    await giveWay();
  }
  return best.score >= 0.5 ? ` The nearest is: "${best.sentence.trim()}"` : "";
}
