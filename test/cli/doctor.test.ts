import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { createMachine } from "../scenarios/world.ts";
import { CALLS_THE_TOOL, startPlatforms } from "./platforms.ts";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");

describe("doctor", () => {
  it("passes a working installation, without connecting as the bot", async () => {
    const { discord, slack, addresses, tokens } = await startPlatforms();
    const { run, model, home } = await createMachine({ env: { ...addresses, ...tokens, SANDBOX: "off" } });
    model.script = () => CALLS_THE_TOOL;
    const mcpServers = { demo: { command: process.execPath, args: [EVERYTHING] } };
    writeFileSync(join(home, "threadwright.json"), JSON.stringify({ mcpServers }));

    const { code, stdout } = await run(["doctor"]);
    expect(stdout).toMatch(/ok +Model +ollama\/scripted calls tools natively, and has a window of 8,192 tokens/);
    expect(stdout).toMatch(/ok +MCP demo +It has \d+ tools/);
    expect(stdout).toContain("oauth2/authorize?client_id=4242");
    expect(stdout).toContain("9 passed, 0 with warnings, 0 failed.");
    expect(code).toBe(0);
    expect([discord.logins, discord.violations, slack.violations, slack.connected()]).toEqual([[], [], [], false]);
  });

  it("gives the fix for every broken part at once, shows no secret, and fails", async () => {
    const { slack, application, addresses, tokens } = await startPlatforms();
    const wrong = { SLACK_APP_TOKEN: "xapp-mistaken", MODEL_API_KEY: "sk-mistaken", SANDBOX: "host" };
    const env = { ...addresses, ...tokens, ...wrong };
    const { run, search, home, dataDir } = await createMachine({ provider: "anthropic", env });
    application.flags = 0;
    slack.scopes.delete("files:read");
    search.faults.searxng = "down";
    writeFileSync(dataDir, "a file where the folder should be");
    const leaky = {
      command: process.execPath,
      args: ["-p", "console.error(process.env.KEY)"],
      env: { KEY: "mistaken-key" },
    };
    writeFileSync(join(home, "threadwright.json"), JSON.stringify({ mcpServers: { leaky } }));

    const { code, stdout, stderr } = await run(["doctor"]);
    for (const line of [
      /FAIL Storage .*DATA_DIR/s,
      /FAIL Sandbox .*Set APPROVERS/,
      /FAIL Discord .*turn on Message Content Intent/,
      /FAIL Slack .*files:read.*reinstall/,
      /FAIL Slack events .*SLACK_APP_TOKEN.*connections:write/,
      /FAIL MCP leaky .*\[secret\]/,
      /FAIL Search .*SearXNG/,
      /FAIL Model .*Check MODEL_API_KEY/,
    ]) {
      expect(stdout).toMatch(line);
    }
    expect(stdout + stderr).not.toContain("mistaken");
    expect(code).toBe(1);
  });

  it("warns about slips in .env and a model that calls no tool, without failing", async () => {
    const { run, home } = await createMachine({ env: { SANDBOX: "off" } });
    const lines = [
      "DISCROD_TOKEN=a",
      "steps=card",
      "set PORT=1",
      "MAX_STEPS=1",
      "MAX_STEPS=2",
      "SHELL_DIR=/a#b",
      "SANDBOX=e2b",
    ];
    writeFileSync(join(home, ".env"), ['NOTE="two', 'lines"', ...lines].join("\n"), { mode: 0o644 });
    const { code, stdout } = await run(["doctor"]);
    expect(stdout.split("\n").filter((line) => line.startsWith("warn"))).toEqual(
      [
        /Line 1 .*NOTE, which is no setting/,
        /Line 3 .*Did you mean DISCORD_TOKEN\?/,
        /Line 4 .*Did you mean STEPS\?/,
        /Line 5 .*NAME=value/,
        /Line 7 .*MAX_STEPS again/,
        /Line 8 .*cut short at its #/,
        /SANDBOX has another value in the environment/,
        /chmod 600/,
        /only the terminal works/,
        /did not call the tool.*MODEL_PROTOCOL=text/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(code).toBe(0);
  });

  it("names a bad setting", async () => {
    const { run } = await createMachine({ env: { PORT: "http" } });
    expect(await run(["doctor"])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FAIL Settings +PORT must be/),
    });
  });
});
