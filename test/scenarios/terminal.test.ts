import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { needs } from "../needs.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { asked, echo, never, play, reportResult, search, shell } from "./script.ts";
import { createMachine } from "./world.ts";

const onHost = { env: { SANDBOX: "host" } };
const touch = (name: string) => [shell(`echo ran >> ${name}`), reportResult];

describe("ask", () => {
  it("prints only the answer on stdout, the steps on stderr, and no control character from the model", async () => {
    const { model, run } = await createMachine();
    play(model, { "when is high tide": [search("tides", "Looking.\u001b[2J"), "At **noon**, [Fri](time:5).\u0007"] });
    const { code, stdout, stderr } = await run(["ask", "when", "is", "high", "tide"]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "At **noon**, Fri.\n" });
    expect(stderr).toMatch(/Looking\..*web_search tides.*1 result: Tides/s);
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

describe("chat in a real terminal", () => {
  needs(["python3", "-c", "import pty"], "Install Python 3.9 or later, which gives this test a terminal.");
  const IN_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  const paste = (text: string) => `\u001b[200~${text}\u001b[201~`;

  it("renders, completes, takes a paste as one message and never as an answer, and recalls it whole", async () => {
    const { model, home, env, dataDir, workspaceFile } = await createMachine(onHost);
    play(model, { sites: ["| Site | MW |\n|---|--:|\n| **Rance** | 240 |"], proceed: [...touch("proof"), echo] });
    const program = [process.execPath, resolve("dist/app/cli/main.js"), "chat"];
    const child = spawn("python3", ["-c", IN_A_TERMINAL, ...program], { cwd: home, env });
    onTestFinished(() => void child.kill());
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
    async function type(keys: string, expected: RegExp) {
      const from = output.length;
      child.stdin.write(keys);
      const shown = () => stripVTControlCharacters(output.slice(from));
      await eventually(`${expected}`, () => expected.test(shown())).catch(() => expect.fail(`${expected}\n${shown()}`));
    }

    await type("", /› /);
    expect(output).toContain("\u001b[?2004h");
    await type(`compare ${paste("these\r")}${paste("\tsites\r")}\r`, /Site {2}│ {2}MW.*Rance │ 240.*› /s);
    await type("\u001b[A\r", /Rance │ 240.*› /s);
    expect(model.turns.map(({ latest }) => latest.endsWith("compare these\n\tsites"))).toEqual([true, true]);

    await type("/usa\t", /\/usage /);
    await type("\r", /You, today.*› /s);
    await type("proceed\r", /\[y\/N\]/);
    await type(`${paste("y\r")}\r`, /went as a message.*\[y\/N\]/s);
    await type("n\r", /denied.*› /s);
    expect(workspaceFile("proof")).toBe("");

    child.stdin.write("\u0004");
    expect(await once(child, "close")).toEqual([0, null]);
    expect(output).toContain("\u001b[?2004l");
    expect(readFileSync(join(dataDir, "line-history"), "utf8")).toBe("y↵\nproceed\n/usage \ncompare these↵\tsites↵");
  });
});
