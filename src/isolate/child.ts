import { Worker } from "node:worker_threads";
import { messageOf } from "../core/errors.ts";
import { type JobReply, type JobRequest, jobs } from "./jobs.ts";

function reply(message: JobReply): void {
  process.send?.(message);
}

new Worker(new URL("./watchdog.js", import.meta.url), { workerData: Number(process.argv[2]) }).unref();

process.on("message", async ({ job, input }: JobRequest) => {
  try {
    const { run } = await jobs[job]();
    reply({ type: "loaded" });
    reply({ type: "done", output: await run(input as never) });
  } catch (error) {
    reply({ type: "failed", message: messageOf(error) });
  }
});
