import { Worker } from "node:worker_threads";
import { messageOf } from "../core/errors.ts";
import type { JobReply, JobRequest } from "./job.ts";

function reply(message: JobReply): void {
  process.send?.(message);
}

new Worker(new URL("./watchdog.js", import.meta.url), { workerData: Number(process.argv[2]) }).unref();

process.on("message", async ({ module, input }: JobRequest) => {
  try {
    const { run } = await import(module);
    reply({ type: "loaded" });
    reply({ type: "done", output: await run(input) });
  } catch (error) {
    reply({ type: "failed", message: messageOf(error) });
  }
});
