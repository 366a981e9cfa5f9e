import { createAgent, z } from "../../dist/app/index.js";
import { DESCRIPTION, lookup } from "./task.mjs";

export const tools = [
  { name: "lookup", description: DESCRIPTION, schema: z.object({ n: z.number() }), readOnly: true, run: lookup },
];

/** Only limits are raised: the window holds the whole history, and no conversation waits for the model. */
export const settingsFor = (MODEL_URL, DATA_DIR) => ({
  MODEL: "custom/bench",
  MODEL_URL,
  DATA_DIR,
  MODEL_CONTEXT: "200000",
  MODEL_CONCURRENCY: "1000",
  MAX_STEPS: "1000",
  RUNS_PER_USER_PER_HOUR: "1000000",
});

export async function open(url, folder) {
  const agent = await createAgent({ tools, settings: settingsFor(url, folder) });
  return {
    async ask({ id, text }) {
      let answer;
      for await (const event of agent.send(text, { thread: id })) if (event.type === "answer") answer = event.text;
      return answer;
    },
    close: agent.close,
  };
}
