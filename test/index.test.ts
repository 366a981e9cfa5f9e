import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import * as library from "../src/index.ts";
import { play, reportResult } from "./scenarios/script.ts";
import { createMachine, createWorld } from "./scenarios/world.ts";
import { eventually } from "./stand-ins/loopback.ts";

describe("the examples in docs/library.md", () => {
  const project = mkdtempSync(join(tmpdir(), "threadwright-"));
  afterAll(() => rmSync(project, { recursive: true, force: true }));
  beforeAll(() => {
    mkdirSync(join(project, "node_modules"));
    symlinkSync(resolve("."), join(project, "node_modules/threadwright"));
    const examples = [...readFileSync("docs/library.md", "utf8").matchAll(/```ts\n([\s\S]*?)```/g)];
    for (const [index, [, code]] of examples.entries()) writeFileSync(join(project, `${index}.mts`), code as string);
    const flags = [
      "--strict",
      "--module",
      "nodenext",
      "--skipLibCheck",
      "--types",
      "node",
      "--typeRoots",
      resolve("node_modules/@types"),
    ];
    const files = examples.map((_, index) => `${index}.mts`);
    execFileSync(process.execPath, [resolve("node_modules/typescript/bin/tsc"), ...flags, ...files], {
      cwd: project,
      stdio: "inherit",
    });
  });

  function launch(example: number, env: Record<string, string>) {
    const child = spawn(process.execPath, [`${example}.mjs`], { cwd: project, env });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  }

  it("run an agent with its own tools, and let the program end", async () => {
    const { model, env } = await createMachine();
    play(model, {
      "in stock.": [
        { calls: [["stock", { part: "bolt" }]] },
        ({ latest }) => ({ calls: [["order", { part: "bolt", count: 20 - JSON.parse(latest).count }]] }),
        reportResult,
      ],
    });
    const child = launch(0, env);
    const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    expect([stdout, code]).toEqual(["Calling stock\nCalling order\nResult: Ordered 8 of bolt.\n", 0]);
  });

  it("start the bot with an extra tool", async () => {
    const { chat, model, env, sees } = await createWorld("slack");
    play(model, { "on call?": [{ calls: [["on_call", {}]] }, reportResult] });
    const child = launch(1, env);
    await eventually("the bot to connect", chat.connected);
    await sees(chat.mention("ana", "who is on call?").thread, "Result: The platform team");
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
  });
});

describe("the library", () => {
  it("exports only what its page describes", () => {
    expect(Object.keys(library).sort()).toEqual(["createAgent", "defineTool", "startBot", "z"]);
  });

  it("refuses a tool that no provider would take", () => {
    const tool = { name: "fine", description: "", schema: library.z.object({}), run: () => "" };
    expect(() => library.defineTool({ ...tool, name: "has space" })).toThrow("cannot name a tool");
    expect(() => library.defineTool({ ...tool, schema: library.z.string() as never })).toThrow("z.object");
  });
});
