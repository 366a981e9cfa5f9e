// What the bot sends to a model.
import { countTokens } from "gpt-tokenizer";
import { eventually } from "../dist/loopback.js";
import { startModel } from "../dist/model.js";
import { afterRow, scratch } from "../harness.mjs";
import { connect, PROGRAM, startPlatforms } from "../platforms.mjs";

async function startWorld(provider, more = {}) {
  const [model, { discord }] = await Promise.all([startModel(), startPlatforms()]);
  afterRow(model.close);
  // No command is run. The host sandbox only makes sure that `shell` and `python` are on, on any machine.
  const sandbox = { SANDBOX: "host", APPROVERS: discord.idOf("ana") };
  const env = { ...discord.env, ...model.env[provider], ...sandbox, DATA_DIR: scratch(), ...more };
  async function ask(text, answer, thread) {
    const sent = discord.mention("ana", text, { thread });
    await eventually(answer, () => discord.replies(sent.thread).some((reply) => reply.text === answer));
    return sent.thread;
  }
  return { model, ask, start: () => connect(PROGRAM, env) };
}

export async function hello() {
  const table = {};
  for (const [provider, MODEL_PROTOCOL] of [
    ["ollama", "native"],
    ["ollama", "text"],
    ["custom", "native"],
    ["openai", "native"],
    ["anthropic", "native"],
  ]) {
    const { model, ask, start } = await startWorld(provider, { MODEL_PROTOCOL });
    const bot = await start();
    await ask("hello", "Hello.");
    await bot.stop();
    const { body } = model.turns.find(({ all }) => all.includes("hello"));
    const json = JSON.stringify(body);
    if (!json.includes("shell")) throw new Error("The shell tool was not offered.");
    table[`${provider}, ${MODEL_PROTOCOL}`] = {
      bytes: Buffer.byteLength(json),
      "tokens (o200k)": countTokens(json),
      tools: body.tools?.length,
    };
  }
  return table;
}

/** The parts of a request in the order in which a provider reads them. Anthropic's cache marks are not content. */
function partsOf({ tools, system, instructions, messages, input }) {
  const unmarked = (key, value) => (key === "cache_control" ? undefined : value);
  return [tools, system ?? instructions, ...(messages ?? input)].map((part) => JSON.stringify(part, unmarked));
}

/** Four questions of three calls each in one thread, with a restart halfway. */
export async function requests() {
  const [questions, calls] = [4, 3];
  const table = {};
  for (const [provider, MODEL_PROTOCOL] of [
    ["ollama", "native"],
    ["ollama", "text"],
    ["custom", "native"],
    ["openai", "native"],
    ["anthropic", "native"],
  ]) {
    const { model, ask, start } = await startWorld(provider, { MODEL_PROTOCOL });
    let [bot, thread] = [await start(), undefined];
    for (let question = 1; question <= questions; question++) {
      model.script = ({ results: { length } }) => {
        const args = { expression: `${length} + 1` };
        if (length >= question * calls) return { text: `Answer ${question}.` };
        return MODEL_PROTOCOL === "text"
          ? { text: `Action: calculate\nAction Input: ${JSON.stringify(args)}` }
          : { calls: [["calculate", args]] };
      };
      thread = await ask(`Question ${question}?`, `Answer ${question}.`, thread);
      if (question === questions / 2) bot = await bot.stop().then(start);
    }
    await bot.stop();
    const sent = model.turns.filter(({ messages }) => messages.length > 0).map(({ body }) => partsOf(body));
    const extending = sent.slice(1).filter((parts, before) => sent[before].every((part, at) => part === parts[at]));
    table[`${provider}, ${MODEL_PROTOCOL}`] = {
      "only extend the one before": `${extending.length} of ${sent.length - 1}`,
      "calls nobody asked for": sent.length - questions * (calls + 1),
    };
  }
  return table;
}
