// The bot as its own process, with stand-ins for Discord, the model and a web site.
import { setTimeout as sleep } from "node:timers/promises";
import { startDiscord } from "../dist/discord.js";
import { eventually, listen } from "../dist/loopback.js";
import { startModel } from "../dist/model.js";
import { afterRow, launch, scratch } from "../harness.mjs";

const PATIENCE_MS = 180_000;

export async function startWorld(settings = {}) {
  const pages = {};
  const [chat, model, site] = await Promise.all([
    startDiscord(),
    startModel(),
    listen(({ url }, _, response) => response.writeHead(200, { "content-type": "text/html" }).end(pages[url])),
  ]);
  afterRow(() => [chat.close(), model.close(), site.close()]);
  const DATA_DIR = scratch();
  const own = {
    DATA_DIR,
    MODEL_CONTEXT: "8192",
    SANDBOX: "off",
    SEARXNG_URL: site.url,
    ALLOW_PRIVATE_HOSTS: site.host,
  };
  const bot = launch("growth/bot.mjs", [], { ...chat.env, ...model.env.custom, ...own, ...settings });
  await bot.logged("serving");

  const scripts = new Map();
  model.script = ({ latest, all, results }) => {
    const tag = all.match(/(?<!Done with )Job \d+\./g)?.at(-1);
    if (!scripts.has(tag) || latest.startsWith("Summary so far:")) return { text: "Noted." };
    const script = scripts.get(tag);
    if (script.calls.length > 0) return { calls: script.calls.splice(0) };
    script.result ??= results.at(-1);
    return { text: `${script.answer}\n\nDone with ${tag}` };
  };
  const sees = (thread, text) =>
    eventually(text, () => chat.replies(thread).find((reply) => reply.text.includes(text)), PATIENCE_MS);

  return {
    chat,
    model,
    bot,
    DATA_DIR,
    sees,
    /** A command is answered once all that came before it is journalled. */
    async journalled(thread) {
      chat.mention("ana", "status", { thread });
      await sees(thread, "Phase:");
    },
    publish(path, html) {
      pages[path] = html;
      return site.url + path;
    },
    /** Mentions the bot, whose model makes the `calls` and gives the `answer`. `result` is what the calls gave it. */
    async ask({ calls = [], answer = "", text = "", ...where } = {}) {
      const [tag, script] = [`Job ${scripts.size}.`, { calls, answer }];
      scripts.set(tag, script);
      const message = chat.mention("ana", `${tag} ${text}`, where);
      const reply = await sees(message.thread, `Done with ${tag}`);
      return { ...message, result: script.result, reply: reply.text };
    },
    /** What the work cost the bot's own process. */
    async measure(work) {
      await bot.call("begin");
      const working = work();
      const waited = settings.PORT && { "wait ms": await longestWait(settings.PORT, working) };
      await working;
      return { ...(await bot.call("end")), ...waited };
    },
  };
}

/** A world whose measures also tell how long somebody else had to wait for the bot and its database. */
export async function startWatchedWorld(settings) {
  const spare = await listen(() => {});
  spare.close();
  return startWorld({ PORT: new URL(spare.url).port, ...settings });
}

async function longestWait(port, working) {
  let [longest, done] = [0, false];
  Promise.allSettled([working]).then(() => {
    done = true;
  });
  while (!done) {
    const asked = performance.now();
    await (await fetch(`http://127.0.0.1:${port}/readyz`)).text();
    longest = Math.max(longest, performance.now() - asked);
    await sleep(20);
  }
  return Math.round(longest);
}

export function check(holds, problem) {
  if (!holds) throw new Error(problem);
}
