import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import { asked, echo, never, play, reportResult, search, shell } from "./script.ts";
import { createMachine } from "./world.ts";

const onHost = { env: { SANDBOX: "host" } };
const touch = (name: string) => [shell(`echo ran >> ${name}`), reportResult];

describe("ask", () => {
  it("prints only the answer on stdout, the steps on stderr, and no control character from the model", async () => {
    const { model, run } = await createMachine();
    play(model, { "when is high tide": [search("tides", "Looking.\u001b[2J"), "At noon.\u0007"] });
    const { code, stdout, stderr } = await run(["ask", "when", "is", "high", "tide"]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "At noon.\n" });
    expect(stderr).toMatch(/Looking\..*web_search tides.*Twice a day/s);
    expect(stderr).not.toContain("\u001b");
  });

  it("hands over the files that --file names, and refuses a missing one before any run", async () => {
    const { model, run, home } = await createMachine();
    writeFileSync(join(home, "tides.txt"), "High tide is at noon.");
    expect(await run(["ask", "when", "--file", "tides.txt", "--file", "gone.txt"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no file at"),
    });
    expect(await run(["ask", "when", "--file", "tides.txt"])).toMatchObject({ code: 0 });
    expect(model.turns.map(({ all }) => all.includes("High tide is at noon."))).toEqual([true]);
  });

  it("prints one event a line with --json, and runs a command only with --yes", async () => {
    const { model, run, workspaceFile } = await createMachine(onHost);
    play(model, { go: touch("proof") });
    expect((await run(["ask", "go"])).stdout).toContain("denied");
    expect(workspaceFile("proof")).toBe("");

    const { stdout } = await run(["ask", "go", "--json", "--yes"]);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { type: "tool_start", tool: "shell" },
      { type: "approval", command: "echo ran >> proof", sandboxed: false },
      { type: "tool_end", status: "ok" },
      { type: "answer", text: "Result: Exit code 0" },
    ]);
    expect(workspaceFile("proof")).toBe("ran\n");
  });

  it("exits non-zero with the reason when the model fails or the question is empty", async () => {
    const { model, run } = await createMachine();
    play(model, { hello: [{ status: 400, error: "the model is unloaded" }] });
    expect(await run(["ask", "hello"])).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("unloaded") });
    expect(await run(["ask", " "])).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("empty") });
  });
});

describe("chat", () => {
  it("is the default command, asks y/N, and keeps each thread until it is cleared", async () => {
    const { model, run, workspaceFile } = await createMachine(onHost);
    play(model, { agreed: touch("agreed"), refused: [...touch("refused"), echo] });
    const first = await run([], "agreed\ny\nrefused\n\nbye\nnever sent\n");
    expect(first.code).toBe(0);
    expect(first.stderr).toMatch(/not sandboxed.*echo ran >> agreed/s);
    expect(["agreed", "refused"].map(workspaceFile)).toEqual(["ran\n", ""]);

    expect((await run(["ask", "elsewhere", "--thread", "other"])).stdout).toBe("Heard: elsewhere\n");
    const { stdout } = await run(["chat"], "/history\n/clear\n/history\nafresh\n");
    expect(stdout).toMatch(/1\. \[user\].*agreed.*8\. \[assistant\].*context is empty.*Heard: afresh/s);
    expect(stdout).not.toMatch(/elsewhere|never sent/);
    expect((await asked(model, "afresh")).messages).toHaveLength(1);
  });

  it("stops a run on Ctrl-C and carries on, and asks again for an approval that a crash left open", async () => {
    const { model, launch, run, workspaceFile } = await createMachine(onHost);
    play(model, { "think forever": [never], later: touch("later") });
    const chat = launch(["chat"]);
    chat.child.stdin.write("think forever\n");
    const turn = await asked(model, "think forever");
    chat.child.kill("SIGINT");
    await eventually("the run to stop", () => turn.cancelled && chat.stderr.includes("Stopped"));
    chat.child.stdin.write("later\n");
    await eventually("the request", () => chat.stderr.includes("Run this?"));
    chat.child.kill("SIGKILL");
    await chat.exited;

    expect((await run(["chat"], "y\n")).stdout).toBe("Result: Exit code 0\n");
    expect(workspaceFile("later")).toBe("ran\n");
  });
});
