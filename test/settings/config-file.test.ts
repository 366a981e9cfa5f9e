// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config file's own syntax.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { localPlace } from "../../src/chat/terminal/conversation.ts";
import { configFileSchema, loadConfigFile } from "../../src/settings/config-file.ts";

const folder = mkdtempSync(join(tmpdir(), "config-file-"));
afterAll(() => rmSync(folder, { recursive: true }));

function load(content: object | string | Buffer, variables = {}) {
  const CONFIG_FILE = join(folder, "bot.json");
  writeFileSync(
    CONFIG_FILE,
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return loadConfigFile({ CONFIG_FILE }, variables);
}

describe("the config file", () => {
  it("gives a channel only the keys that its profile sets, and other channels none", () => {
    writeFileSync(join(folder, "rules.md"), "\uFEFFAnswer in French.\r\n");
    const local = { model: "qwen3:8b", temperature: 0, budget: { dollars: 0 }, instructionsFile: "rules.md" };
    const { profileOf } = load({ channels: { local, C1: { tools: [] } } });
    const place = localPlace("main");
    expect(profileOf(place)).toStrictEqual({
      model: "ollama/qwen3:8b",
      temperature: 0,
      budget: { dollars: 0 },
      instructions: "Answer in French.",
    });
    expect(profileOf({ ...place, channel: "C1" })).toStrictEqual({ tools: [] });
    expect(profileOf({ ...place, channel: "constructor" })).toStrictEqual({});
    expect(profileOf(undefined)).toStrictEqual({});
  });

  it("fills in variables once, reports the secrets, and leaves a disabled server out", () => {
    const mcpServers = {
      notes: { command: "notes", args: ["${NOTES}", "${LEVEL:-low}"], env: { API_KEY: "written-in-the-file" } },
      web: { type: "http", url: "https://me:url-password@example.com/mcp", headers: { "X-Id": "${env:ID}" } },
      old: { command: "old", env: { KEY: "${UNSET}" }, disabled: true },
    };
    const file = load({ mcpServers }, { NOTES: "/srv/our-notes", ID: "a-$&-${NOTES}" });
    expect(Object.keys(file.mcpServers)).toEqual(["notes", "web"]);
    expect(file.mcpServers.notes?.args).toEqual(["/srv/our-notes", "low"]);
    expect(file.mcpServers.web?.headers).toEqual({ "X-Id": "a-$&-${NOTES}" });
    expect(file.secrets.sort()).toEqual(["a-$&-${NOTES}", "url-password", "written-in-the-file"]);
  });

  it("reads a file with a byte-order mark and CRLF, and an empty one", () => {
    expect(load('\uFEFF{\r\n"channels": {"1": {"mode": "plan"}}}\r\n').profiles.get("1")).toEqual({ mode: "plan" });
    expect(load("\n").mcpServers).toEqual({});
  });

  it.each([
    [{ channels: { 12: { budget: { dollars: "2" } } } }, /bot\.json: channels\.12\.budget\.dollars: .*number/],
    [{ channels: { 12: { modle: "x" } } }, /channels\.12: Unrecognized key: "modle"/],
    [{ channels: { 12: { model: "openai/" } } }, /channels\.12: .*names no model/],
    [{ channels: { 12: { instructionsFile: "gone.md" } } }, /channels\.12: Cannot read .*gone\.md/],
    [{ mcpServers: { a: {} } }, /mcpServers\.a: needs either "command" or "url"/],
    [{ mcpServers: { a: { type: "sse", url: "http://a" } } }, /mcpServers\.a\.type: .*streamable-http/],
    [{ mcpServers: { a: { url: "localhost:3000" } } }, /mcpServers\.a: url must .* http:/],
    [{ mcpServers: { a: { command: "a", env: { K: "${GONE}" } } } }, /mcpServers\.a: GONE is not set/],
    ['{\n"channels": {},\n}', /not JSON: .* on line 3/],
    [Buffer.from("\uFEFF{}", "utf16le"), /UTF-16.*save it as UTF-8/],
  ])("names the cause of mistake %#", (content, message) => {
    expect(() => load(content)).toThrow(message);
  });

  it("must exist when CONFIG_FILE names it", () => {
    expect(() => loadConfigFile({ CONFIG_FILE: join(folder, "gone.json") }, {})).toThrow(/CONFIG_FILE.*does not exist/);
  });

  it("is described by threadwright.schema.json, which `npm run schema` rewrites", () => {
    const schema = z.toJSONSchema(configFileSchema, { io: "input", target: "draft-7" });
    expect(JSON.parse(readFileSync("threadwright.schema.json", "utf8"))).toEqual(schema);
  });

  it("accepts the examples in the manual", () => {
    const examples = [...readFileSync("docs/extending.md", "utf8").matchAll(/```json\n(.*?)```/gs)];
    expect(examples.length).toBeGreaterThan(0);
    for (const [, json = ""] of examples) expect(configFileSchema.safeParse(JSON.parse(json)).error).toBeUndefined();
  });
});
