// Hosts one loop in a process of its own: main.mjs NAME MODEL_URL FOLDER
import { serve } from "../harness.mjs";
import { task } from "./task.mjs";

const [name, url, folder] = process.argv.slice(2);
const loop = await (await import(`./${name}.mjs`)).open(url, folder);

serve({
  async run(script, conversations) {
    const [began, cpu] = [performance.now(), process.cpuUsage()];
    const answers = await Promise.all(Array.from({ length: conversations }, () => loop.ask(task(script))));
    if (!answers.every((answer) => answer?.startsWith("word"))) throw new Error(`${name} did not give the answer`);
    const { user, system } = process.cpuUsage(cpu);
    return { ms: performance.now() - began, cpuMs: (user + system) / 1000 };
  },
  close: () => loop.close?.(),
});
