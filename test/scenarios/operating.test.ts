import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually, listen } from "../stand-ins/loopback.ts";
import { play, reportResult } from "./script.ts";
import { createWorld } from "./world.ts";

describe("an operator", () => {
  it("gets health, readiness, metrics, logs with ids, and a thread's export", async () => {
    const free = await listen(() => {});
    free.close();
    const world = await createWorld("slack", { env: { PORT: new URL(free.url).port } });
    const { chat, sees } = world;
    const get = (path: string) =>
      fetch(free.url + path).then(async (response) => `${response.status} ${await response.text()}`);
    play(world.model, { sum: [{ calls: [["calculate", { expression: "6*7" }]] }, reportResult] });
    await world.start();
    expect(await Promise.all(["/healthz", "/readyz", "/other"].map(get))).toEqual([
      "200 ok\n",
      "200 ready\n",
      "404 not found\n",
    ]);

    chat.inject({ on: "post", kind: "500" });
    await sees(chat.mention("ana", "sum").thread, "Result: 42");
    const metrics = await get("/metrics");
    for (const line of [
      'runs_total{outcome="answered"} 1',
      'steps_total{kind="model",status="ok"} 2',
      'steps_total{kind="tools",status="ok"} 1',
      'step_seconds_count{kind="model"} 2',
      'platform_errors_total{platform="slack",kind="temporary"} 1',
      'queue_depth{lane="work"}',
      'tokens_total{direction="input"}',
      "cost_dollars_total 0",
    ]) {
      expect(metrics).toContain(`threadwright_${line}`);
    }

    const ended = JSON.parse(
      (await eventually("the log line", () => /.*"run ended".*/.exec(world.log())?.[0])) as string,
    );
    expect(ended).toMatchObject({ run: 2, outcome: "answered" });
    expect((await world.run(["export"])).stdout).toBe(`${ended.thread}\n`);
    expect((await world.run(["export", ended.thread])).stdout).toMatch(
      /## Ana.*\n\nsum[\s\S]*6\*7[\s\S]*Result: 42[\s\S]*Model calls: 2\. Tokens in: \d+/,
    );
    const lines = (await world.run(["export", ended.thread, "--jsonl"])).stdout.trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).type)).toEqual([
      "message",
      "run",
      "reply",
      "result",
      "reply",
      "answer",
      "finished",
    ]);
    expect(await world.run(["export", "nothing"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no thread nothing"),
    });
  });

  it("gives a channel its own instructions, tools and mode", async () => {
    const world = await createWorld("discord");
    const { chat, model, sees, home } = world;
    const profile = { tools: ["calculate"], mode: "plan", temperature: 0.7, instructionsFile: "rules.md" };
    writeFileSync(join(home, "rules.md"), "Answer in French.");
    writeFileSync(
      join(home, "threadwright.json"),
      JSON.stringify({ channels: { [chat.channelId("other")]: profile } }),
    );
    model.script = ({ schema }) => ({ text: schema ? '{"steps": []}' : "Hello." });
    await world.start();
    await sees(chat.mention("ana", "hi", { channel: "other" }).thread, "Hello.");
    await sees(chat.mention("ana", "hi").thread, "Hello.");
    const [planned, answered, usual] = model.turns;
    expect(planned?.latest).toMatch(/Tools:\n- calculate.*\nPlan the request/);
    expect([answered?.system.endsWith("Answer in French."), answered?.body.options.temperature]).toEqual([true, 0.7]);
    expect([usual?.system.includes("French"), usual?.tools.includes("web_search")]).toEqual([false, true]);
  });
});
