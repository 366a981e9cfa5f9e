import { Worker } from "node:worker_threads";
import { messageOf } from "../core/errors.ts";
import { receiver, send } from "./channel.ts";
import type { JobReply, JobRequest } from "./job.ts";

function reply(message: JobReply): Promise<void> {
  return send(process, message);
}

async function perform({ module, input }: JobRequest): Promise<void> {
  try {
    const { run } = await import(module);
    await reply({ type: "loaded" });
    await reply({ type: "done", output: await run(input) });
  } catch (error) {
    await reply({ type: "failed", message: messageOf(error) });
  }
}

new Worker(new URL("./watchdog.js", import.meta.url), { workerData: Number(process.argv[2]) }).unref();
process.on("message", receiver(perform));
