import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "dotenv";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { withChanges } from "../../src/cli/save-env.ts";
import { parseSettings, proxyEnvironment, secretsOf, settingsSchema } from "../../src/settings/index.ts";
import { readTextFile } from "../../src/settings/text-file.ts";

function fromFile(content: string | Buffer) {
  const folder = mkdtempSync(join(tmpdir(), "settings-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, ".env"), content);
  return parseSettings(parse(readTextFile(join(folder, ".env"))));
}

describe.each([
  [".env.example", /^# ([A-Z\d_]+)=(.*)$/gm],
  ["docs/settings.md", /^\| `([A-Z\d_]+)` \|.*\| (?:`([^`]*)` |[^|]*)\|$/gm],
])("%s", (path, entry) => {
  const shown = [...readFileSync(path, "utf8").matchAll(entry)].map(([, name = "", value = ""]) => [name, value]);

  it("lists every setting once", () => {
    expect(shown.map(([name]) => name).sort()).toEqual(Object.keys(settingsSchema.shape).sort());
  });

  it("shows the true defaults", () => {
    const defaults: Record<string, unknown> = parseSettings();
    expect(shown).toEqual(shown.map(([name = ""]) => [name, String(defaults[name] ?? "")]));
  });
});

describe("a .env as people type it", () => {
  it("gives the same settings as a clean one", () => {
    const typed =
      "\uFEFFexport DISCORD_TOKEN = \"Bot abc\" # mine\r\n\r\n  OLLAMA_HOST=gpu\r\nSTEPS='Card' \r\nMODEL=\r\n";
    expect(fromFile(typed)).toEqual(fromFile("DISCORD_TOKEN=abc\nOLLAMA_HOST=http://gpu:11434\nSTEPS=card\n"));
    expect(fromFile(typed)).toMatchObject({ DISCORD_TOKEN: "abc", STEPS: "card" });
  });

  it.each([
    ["UTF-16", Buffer.from("\uFEFFMODEL=a\r\n", "utf16le"), /UTF-16.*save it as UTF-8/],
    ["a line added by PowerShell", Buffer.from(`PORT=1\n${Buffer.from("MODEL=a", "utf16le")}`), /UTF-16/],
    ["curly quotes", "OPENAI_API_KEY=“sk-abc”", /^OPENAI_API_KEY has a stray or curly quotation mark\.\n/],
    ["a name for an address", "SEARCH_CONTACT=Jo Bloggs", /^SEARCH_CONTACT must be an email address/],
    ["an unclosed quote", 'DISCORD_TOKEN="abc\nPORT=1', /^DISCORD_TOKEN has a stray/],
  ])("is refused with the cause when it has %s", (_, content, message) => {
    expect(() => fromFile(content)).toThrow(message);
  });
});

describe("SEARCH_SOURCES", () => {
  it("takes commas, spaces and any case, and keeps the order", () => {
    expect(fromFile("SEARCH_SOURCES=arXiv, WEB pubmed,web,").SEARCH_SOURCES).toEqual(["arxiv", "web", "pubmed"]);
  });

  it("names an unknown source and lists the known ones", () => {
    expect(() => fromFile("SEARCH_SOURCES=web,wikpedia")).toThrow(
      /^SEARCH_SOURCES .* web, wikipedia, .*has wikpedia\./,
    );
  });
});

describe("changing .env", () => {
  it("keeps every other line and the line endings, and keeps old values as comments", () => {
    const before = "# mine\r\nexport MODEL = old\r\nOTHER='a b'\r\nMODEL_URL=http://old\r\nPORT=1";
    expect(withChanges(before, { MODEL: "new", MODEL_URL: "", PORT: "1" })).toBe(
      "# mine\r\n# export MODEL = old\r\nOTHER='a b'\r\n# MODEL_URL=http://old\r\nPORT=1\r\nMODEL=new\r\n",
    );
  });

  it("writes any value so that it reads back, and refuses to damage another", () => {
    const value = fc.string({ minLength: 1 }).filter((text) => !text.includes("'"));
    const readsBack = (KEY: string) => expect(parse(withChanges("A=1\n", { KEY }))).toEqual({ A: "1", KEY });
    fc.assert(
      fc.property(value, (KEY) => void readsBack(KEY)),
      { seed: 1 },
    );
    expect(() => withChanges('NOTE="one\nMODEL=two\n"\n', { MODEL: "new" })).toThrow(/Edit the file yourself/);
  });
});

describe("secretsOf", () => {
  it("lists every token, key and URL password, and nothing else", () => {
    const settings = parseSettings({
      DISCORD_TOKEN: "Bot discord",
      SLACK_SIGNING_SECRET: "signing",
      E2B_API_KEY: "e2b",
      DATABASE_URL: "postgres://bot:p%40ss%@db/threadwright?password=query",
      OLLAMA_HOST: "https://me:proxy@ollama.example",
      SEARXNG_URL: "http://searxng:8080",
      MODEL: "openai/some-model",
      RUN_TOKENS: "5",
    });
    expect(secretsOf(settings).sort()).toEqual(["discord", "e2b", "p%40ss%", "p@ss%", "proxy", "query", "signing"]);
    expect(secretsOf(parseSettings())).toEqual([]);
  });
});

describe("the proxy settings", () => {
  it("are read in either case, and a later source wins whatever its case", () => {
    expect(fromFile("https_proxy=low:1\nHTTPS_PROXY=up:2").HTTPS_PROXY).toBe("http://low:1");
    expect(parseSettings({ no_proxy: "file" }, { NO_PROXY: "a, b" }).NO_PROXY).toEqual(["a", "b"]);
  });

  it.each(["socks5://me:hunter2@proxy:1080", "http://me:12/hunter2@proxy"])("refuse %s without showing it", (value) => {
    expect(() => parseSettings({ HTTP_PROXY: value })).toThrow(/^HTTP_PROXY must be (?!.*hunter2)/s);
  });

  it("hold a secret, and reach other programs in both cases", () => {
    const settings = fromFile("http_proxy=me:hunter2@proxy:3128");
    expect(secretsOf(settings)).toEqual(["hunter2"]);
    expect(proxyEnvironment(settings)).toMatchObject({
      https_proxy: "http://me:hunter2@proxy:3128",
      NO_PROXY: "localhost,127.0.0.1,::1",
    });
  });
});

describe("TZ", () => {
  it.each([
    ["europe/paris", "Europe/Paris"],
    [":Asia/Tokyo", "Asia/Tokyo"],
    ["UTC0", "UTC"],
    [":/etc/localtime", undefined],
  ])("reads %s as %s", (TZ, zone) => expect(parseSettings({ TZ }).TZ).toBe(zone));

  it.each(["Europe/Pariss", "UTC+2", "+02:00"])("refuses %s, and shows what to write", (TZ) => {
    expect(() => parseSettings({ TZ })).toThrow(/^TZ must be .*Europe\/Paris/);
  });

  it("sets the program's clock from .env, and leaves that of a program that uses the library", () => {
    const folder = mkdtempSync(join(tmpdir(), "settings-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, ".env"), "TZ=Pacific/Chatham");
    const script = `const settings = await import("${pathToFileURL("dist/src/settings/index.js")}");
      settings.parseSettings(settings.loadVariables());
      const before = new Date().getTimezoneOffset();
      settings.loadSettings();
      console.log(before % 60 === -45, new Date().getTimezoneOffset() % 60 === -45);`;
    const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: folder, env: {} });
    expect(String(printed)).toBe("false true\n");
  });
});
