import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { parse } from "dotenv";
import { describe, expect, it, onTestFinished } from "vitest";
import { needs } from "../needs.ts";
import { createMachine } from "../scenarios/world.ts";
import { GUILD } from "../stand-ins/discord-guild.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { MODEL_KEY } from "../stand-ins/model.ts";
import { TEAM } from "../stand-ins/slack-workspace.ts";
import { CALLS_THE_TOOL, startPlatforms } from "./platforms.ts";

const [UP, DOWN, ENTER, CTRL_C] = ["\x1b[A", "\x1b[B", "\r", "\x03"];
const IN_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

function openSetup(home: string, env: Record<string, string>) {
  const program = [
    "sh",
    "-c",
    'stty cols 200 rows 50; exec "$@"',
    "sh",
    process.execPath,
    resolve("dist/app/cli/main.js"),
  ];
  const child = spawn("python3", ["-c", IN_A_TERMINAL, ...program, "setup"], {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, SANDBOX: "off", ...env },
  });
  onTestFinished(() => void child.kill());
  let output = "";
  let read = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
  });
  const screen = () => stripVTControlCharacters(output);
  return {
    screen,
    exited: once(child, "close").then(([code]) => code),
    async answer(question: string, keys: string) {
      await eventually(question, () => screen().includes(question, read)).catch(() => expect.fail(screen()));
      read = screen().length;
      child.stdin.write(keys);
    },
  };
}

describe("setup", () => {
  needs(["python3", "-c", "import pty"], "Install Python 3.9 or later, which gives these tests a terminal.");

  it("tries each answer, asks again after a wrong one, and leaves a private .env that works", async () => {
    const { addresses, tokens } = await startPlatforms();
    const { home, model } = await createMachine();
    model.script = () => CALLS_THE_TOOL;
    const path = join(home, ".env");
    writeFileSync(path, "# Ours\nMAX_STEPS=7\n", { mode: 0o644 });

    const { answer, screen, exited } = openSetup(home, addresses);
    await answer("Where does the model run?", UP + ENTER);
    await answer("Its address", `${model.url}/v1${ENTER}`);
    await answer("Its key", MODEL_KEY + ENTER);
    await answer("Model", `scripted${ENTER}`);
    await answer("Connect Discord?", "y");
    await answer("Discord bot token", `mistaken${ENTER}`);
    await answer("What now?", ENTER);
    expect(readFileSync(path, "utf8")).not.toContain("DISCORD_TOKEN");
    await answer("Enter keeps", tokens.DISCORD_TOKEN + ENTER);
    await answer("Connect Slack?", "y");
    await answer("xoxb-", tokens.SLACK_BOT_TOKEN + ENTER);
    await answer("xapp-", tokens.SLACK_APP_TOKEN + ENTER);

    expect(await exited).toBe(0);
    expect(parse(readFileSync(path))).toEqual({
      MAX_STEPS: "7",
      ...model.env.custom,
      ...tokens,
      ALLOWED_SERVERS: `${GUILD},${TEAM}`,
    });
    expect(readFileSync(path, "utf8")).toMatch(/^# Ours\n/);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(screen()).toMatch(/does not accept DISCORD_TOKEN.*oauth2\/authorize\?client_id=4242/s);
    const link = new URL(screen().match(/https:\/\/api\.slack\.com\/apps\?\S+/)?.[0] ?? "");
    const manifest = JSON.parse(readFileSync("slack-manifest.json", "utf8"));
    expect(JSON.parse(link.searchParams.get("manifest_json") ?? "")).toEqual(manifest);
    for (const secret of [MODEL_KEY, ...Object.values(tokens)]) expect(screen()).not.toContain(secret);
  });

  it("sends a new provider's key to that provider only, and keeps what was saved when it is stopped", async () => {
    const { home, model } = await createMachine();
    writeFileSync(join(home, ".env"), `MODEL=ollama/old\nMODEL_URL=${model.url}/old\nMODEL_API_KEY=old-key\n`);
    const { answer, exited } = openSetup(home, { ANTHROPIC_BASE_URL: `${model.url}/anthropic` });
    await answer("change the model", "y");
    await answer("Where does the model run?", DOWN + ENTER);
    await answer("API key", MODEL_KEY + ENTER);
    await answer("Model", ENTER);
    await answer("Connect Discord?", CTRL_C);

    expect(await exited).toBe(1);
    expect(model.turns.map(({ provider }) => provider)).toEqual(["anthropic"]);
    expect(parse(readFileSync(join(home, ".env")))).toEqual({
      MODEL: model.env.anthropic.MODEL,
      ANTHROPIC_API_KEY: MODEL_KEY,
    });
  });

  it("waits for the bot to be added to a server, and allows only the servers that are chosen", async () => {
    const { discord, addresses, tokens } = await startPlatforms();
    const { home } = await createMachine();
    writeFileSync(join(home, ".env"), `MODEL=ollama/any\nDISCORD_TOKEN=${tokens.DISCORD_TOKEN}\n`);
    const ours = discord.api.servers.splice(0);
    const { answer, screen, exited } = openSetup(home, addresses);
    for (const question of ["change the model", "change the Discord token", "Connect Slack?"])
      await answer(question, "n");
    await eventually("the invite link", () => screen().includes("client_id=4242"));
    discord.api.servers.push({ id: "77", name: "Strangers" }, ...ours);
    await answer("Have you added it?", "y");
    await answer("Which of these", `${DOWN} ${ENTER}`);
    expect(await exited).toBe(0);
    expect(parse(readFileSync(join(home, ".env"))).ALLOWED_SERVERS).toBe(GUILD);
  });

  it("says what to do instead when there is no terminal", async () => {
    const { run } = await createMachine();
    expect(await run(["setup"])).toMatchObject({ code: 1, stderr: expect.stringContaining(".env.example") });
  });
});
