// A Chat Completions server, in its own process, that streams one tool call after another and times the gaps.
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "./dist/loopback.js";
import { serve } from "./harness.mjs";
import { RESULT_BYTES } from "./loops/task.mjs";

const TASK = /Task (\w+): (\d+) steps of (\d+) ms, then (\d+) words/;
const conversations = new Map();
let replies = 0;

function chunk(delta, finish_reason = null, usage = undefined) {
  const choices = [{ index: 0, delta, finish_reason }];
  return `data: ${JSON.stringify({ id: `reply_${replies}`, object: "chat.completion.chunk", created: 1, model: "bench", choices, usage })}\n\n`;
}

const { url } = await listen(async (_request, body, response) => {
  const arrived = performance.now();
  const [, id, ...numbers] = TASK.exec(body.toString("latin1", 0, 4000));
  const [steps, delay, words] = numbers.map(Number);
  if (!conversations.has(id)) conversations.set(id, { steps, requests: 0, waited: 0 });
  const conversation = conversations.get(id);
  const step = conversation.requests++;
  if (step > 0) conversation.waited += arrived - conversation.repliedAt;
  conversation.body = body;
  if (delay) await sleep(delay * (0.5 + Math.random()));

  const call = {
    index: 0,
    id: `call_${step}`,
    type: "function",
    function: { name: "lookup", arguments: `{"n":${step}}` },
  };
  replies++;
  const tokens = Math.ceil(body.length / 4);
  const usage = { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 };
  const reply =
    step < steps
      ? chunk({ tool_calls: [call] }) + chunk({}, "tool_calls", usage)
      : chunk({ content: "word " }).repeat(words) + chunk({}, "stop", usage);
  response.writeHead(200, { "content-type": "text/event-stream" });
  conversation.repliedAt = performance.now();
  response.end(`${chunk({ role: "assistant" })}${reply}data: [DONE]\n\n`);
});

serve({
  url: () => `${url}/v1`,
  requests: () => [...conversations.values()].map(({ requests }) => requests),
  /** The mean gap since it was last asked. A loop that asked too often, or cut its history, is an error. */
  stepMs() {
    const all = [...conversations.values()];
    conversations.clear();
    for (const { steps, requests, body } of all) {
      const whole = JSON.parse(body).messages.filter(
        ({ role, content }) => role === "tool" && content.length === RESULT_BYTES,
      );
      if (requests !== steps + 1 || whole.length !== steps)
        throw new Error(`${steps} steps took ${requests} requests, and the last held ${whole.length} whole results.`);
    }
    const sum = (field) => all.reduce((total, conversation) => total + conversation[field], 0);
    return sum("waited") / sum("steps");
  },
});
