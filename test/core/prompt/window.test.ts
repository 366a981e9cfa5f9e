import fc from "fast-check";
import { expect, it } from "vitest";
import { lookUp, startAgent } from "../../scenarios/in-process.ts";
import type { Reply } from "../../stand-ins/model.ts";

const text = fc
  .tuple(
    fc.constantFrom("plain words here ", "3141 5926, ", "潮汐表", "🌊 ", '{"a":[1]}\n'),
    fc.oneof(
      fc.integer({ min: 1, max: 300 }),
      fc.integer({ min: 300, max: 5000 }),
      fc.integer({ min: 5000, max: 30_000 }),
    ),
  )
  .map(([unit, length]) => unit.repeat(Math.ceil(length / unit.length)).trim());
const step = fc.record({
  thought: fc.option(text, { freq: 2 }),
  results: fc.array(text, { minLength: 1, maxLength: 5 }),
});
const run = fc.record({ question: text, steps: fc.array(step, { maxLength: 3 }), answer: text });
const summary = fc.oneof(
  text.map((text): Reply => ({ text })),
  fc.constant<Reply>({ status: 400, error: "no summaries today" }),
);

it.each([
  ["ollama", 4096],
  ["anthropic", 8192],
] as const)(
  "answers every question with no request over the window and no call parted from its result (%s, %d)",
  async (provider, window) => {
    const agent = await startAgent({ provider, env: { MODEL_CONTEXT: `${window}`, STEPS: "off" } });
    let count = 0;
    function replyFor({ thought, results }: { thought: string | null; results: string[] }): Reply {
      const calls = results.flatMap((result) => {
        agent.pages[++count] = result;
        // Now and then the bulk is in a call's arguments, which cannot be clipped.
        return count % 7 ? (lookUp(`${count}`).calls ?? []) : [["think", { thought: result }]];
      });
      return { text: thought ?? "", calls };
    }

    const property = fc.asyncProperty(fc.array(run, { minLength: 1, maxLength: 3 }), summary, async (runs, summary) => {
      const thread = `thread-${++count}`;
      for (const { question, steps, answer } of runs) {
        agent.replies([...steps.map(replyFor), `Answer: ${answer}`], () => summary);
        expect((await agent.say(`? ${question}`, thread)).slice(0, 200)).not.toMatch(/^Failed:|^$/);
      }
      for (const { tokens, all } of agent.model.turns.splice(0)) {
        expect(tokens).toBeLessThan(window * 0.85);
        expect(all).not.toMatch(/\p{Surrogate}/u);
      }
      // The stand-in checks each request for a call without its result, and a result without its call.
      expect(agent.model.violations).toEqual([]);
    });
    await fc.assert(property, { seed: 3, numRuns: 15, endOnFailure: true });
  },
);
