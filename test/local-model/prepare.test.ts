import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import { prepareOllama } from "../../src/local-model/index.ts";
import { prepareModel } from "../../src/local-model/prepare.ts";
import { isThisMachine } from "../../src/local-model/server.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { startHub } from "../stand-ins/hub.ts";
import { listen, sendJson } from "../stand-ins/loopback.ts";
import { startOllamaStore } from "../stand-ins/ollama-store.ts";
import { startHttpProxy } from "../stand-ins/proxy.ts";

const DEFAULT = { model: "qwen3:4b-instruct", configured: false };
const SMOLLM = ["HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"];
let home: string;
let said: string;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "local-model-"));
  for (const name of ["HOME", "USERPROFILE", "PATH"]) vi.stubEnv(name, home);
  said = "";
  vi.spyOn(process.stderr, "write").mockImplementation((text) => {
    said += text;
    return true;
  });
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  const started = /\(process (\d+)\)/.exec(said)?.[1];
  if (started) process.kill(Number(started));
  rmSync(home, { recursive: true });
});

async function world(store: Parameters<typeof startOllamaStore>[0] = {}, repositories = SMOLLM) {
  const ollama = await startOllamaStore(store);
  const hub = await startHub(repositories);
  onTestFinished(ollama.close);
  onTestFinished(hub.close);
  return { ollama, hub, settings: parseSettings({ OLLAMA_HOST: ollama.url, HF_ENDPOINT: hub.url, DATA_DIR: home }) };
}

async function refusal(attempt: Promise<string>) {
  const error = await attempt.catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message.split("\n")).toHaveLength(2);
  return error.message;
}

describe("with Ollama running", () => {
  test("a model that is present is used without a word, with or without its tag", async () => {
    const { settings } = await world({ models: ["mistral:latest"] });
    expect(await prepareOllama(settings, { model: "mistral", configured: true }, "ask")).toBe("mistral");
    expect(said).toBe("");
  });

  test("a missing model is pulled without asking, with its size and its progress", async () => {
    const { settings, ollama } = await world({ library: [DEFAULT.model] });
    expect(await prepareOllama(settings, DEFAULT, "never")).toBe(DEFAULT.model);
    expect(ollama.stored.has(DEFAULT.model)).toBe(true);
    expect(said).toBe("Downloading qwen3:4b-instruct (2.5 GB)\n  50%\n  100%\n");
  });

  test("without the library, the best model on the hub is imported, and nothing else is left", async () => {
    const { settings, ollama } = await world();
    const name = await prepareOllama(settings, DEFAULT, "yes");
    expect(said).toContain("SmolLM2-1.7B-Instruct (2 MB)");
    expect([...ollama.stored.keys()]).toEqual([name]);
    expect(ollama.stored.get(name)).toMatchObject({ quantize: "q8_0", template: expect.stringContaining(".Tools") });
    expect(ollama.blobs()).toEqual([]);
  });

  test.each(["0.24.0", "0.34.1"] as const)("Ollama %s is given a ready GGUF file, which is kept", async (version) => {
    const { settings, ollama, hub } = await world({ version }, [...SMOLLM, `${SMOLLM[1]}-GGUF`]);
    const name = await prepareOllama(settings, DEFAULT, "yes");
    expect([...ollama.stored.keys()]).toEqual(["smollm2-1.7b-instruct:imported"]);
    expect(ollama.stored.get(name)?.template).toContain(".Tools");
    expect(ollama.blobs()).toHaveLength(1);
    expect(hub.requests.filter((request) => request.startsWith("GET"))).toEqual([
      expect.stringMatching(/\.gguf$/),
      "GET /storage",
    ]);
  });

  test.each(["0.34.1", "0.100.0"] as const)("nothing is downloaded that Ollama %s cannot convert", async (version) => {
    const { settings, hub } = await world({ version });
    expect(await refusal(prepareOllama(settings, DEFAULT, "yes"))).toContain(
      `GGUF file, which Ollama ${version} needs`,
    );
    expect(hub.requests.filter((request) => !request.startsWith("HEAD"))).toEqual([]);
  });

  test("the hub is reached through the operator's proxy, and an Ollama that NO_PROXY lists directly", async () => {
    const { ollama, hub } = await world();
    const proxy = await startHttpProxy();
    onTestFinished(proxy.close);
    const env = { ...proxy.env, NO_PROXY: new URL(ollama.url).host, OLLAMA_HOST: ollama.url, HF_ENDPOINT: hub.url };
    const settings = parseSettings({ ...env, DATA_DIR: home });
    expect(await prepareOllama(settings, DEFAULT, "yes")).toBe("smollm2-1.7b-instruct:imported");
    expect(new Set(proxy.asked)).toEqual(new Set([`HEAD ${hub.host}`, `GET ${hub.host}`]));
  });

  test("a busy hub is reported, and not taken for one that lacks the best model", async () => {
    const { settings, hub } = await world();
    hub.busy = true;
    expect(await refusal(prepareOllama(settings, DEFAULT, "yes"))).toContain("answered 429");
    expect(hub.requests).toHaveLength(1);
  });

  test("a later start finds the imported model and asks nobody", async () => {
    const { settings, hub } = await world();
    const name = await prepareOllama(settings, DEFAULT, "yes");
    hub.requests.length = 0;
    said = "";
    expect(await prepareOllama(settings, DEFAULT, "never")).toBe(name);
    expect([said, hub.requests]).toEqual(["", []]);
  });

  test.each(["cut", "short"] as const)("a %s download makes no model, and the next try works", async (fault) => {
    const { settings, hub, ollama } = await world();
    hub.weights = fault;
    expect(await refusal(prepareOllama(settings, DEFAULT, "yes"))).toContain("Could not import");
    expect(ollama.stored.size).toBe(0);
    hub.weights = "whole";
    expect(await prepareOllama(settings, DEFAULT, "yes")).toBe("smollm2-1.7b-instruct:imported");
  });

  test("a model that the user named is never replaced", async () => {
    const { settings, hub } = await world({ models: ["smollm2-1.7b-instruct:imported"] });
    expect(await refusal(prepareOllama(settings, { model: "mine", configured: true }, "yes"))).toContain("mine");
    expect(hub.requests).toEqual([]);
  });

  test("nothing is imported when nobody can be asked", async () => {
    const { settings, hub } = await world();
    expect(await refusal(prepareOllama(settings, DEFAULT, "never"))).toContain("in a terminal");
    expect(hub.requests).toEqual([]);
  });

  test("with neither the library nor the hub, it says what to do", async () => {
    const { settings, hub } = await world();
    hub.close();
    expect(await refusal(prepareOllama(settings, DEFAULT, "yes"))).toContain("set MODEL");
  });
});

describe.skipIf(process.platform === "win32")("with no Ollama running", () => {
  const SERVING = `require("node:http")
    .createServer((_, response) => response.end('{"models":[{"name":"${DEFAULT.model}"}]}'))
    .listen(new URL(process.env.OLLAMA_HOST).port, "127.0.0.1")`;
  const program = (name: string, code: string) =>
    writeFileSync(join(home, name), `#!${process.execPath}\n${code}`, { mode: 0o755 });

  function installer(name: string) {
    program("download", SERVING);
    program(
      name,
      `const fs = require("node:fs");
      process.chdir(process.env.HOME);
      fs.writeFileSync("asked", process.argv.slice(2).join(" "));
      const folder = process.argv.includes("-p") ? process.argv[process.argv.indexOf("-p") + 1] + "/bin" : ".";
      fs.cpSync("download", folder + "/ollama");`,
    );
  }

  async function unusedPort() {
    const { url, close } = await listen(() => {});
    close();
    return parseSettings({ OLLAMA_HOST: url, HF_ENDPOINT: url, DATA_DIR: home });
  }

  test("an installed one is started, and the user is told that it stays", async () => {
    program("ollama", SERVING);
    expect(await prepareOllama(await unusedPort(), DEFAULT, "never")).toBe(DEFAULT.model);
    expect(said).toContain("stays running");
  });

  test("it is given the proxy from the settings, since it downloads models itself", async () => {
    program("ollama", `console.error(process.env.HTTPS_PROXY); ${SERVING}`);
    await prepareOllama({ ...(await unusedPort()), HTTPS_PROXY: "http://127.0.0.1:3128" }, DEFAULT, "never");
    expect(readFileSync(join(home, "ollama.log"), "utf8")).toBe("http://127.0.0.1:3128\n");
  });

  test("one that fails to start is reported with its log", async () => {
    program("ollama", 'console.error("no disk"); process.exit(1)');
    expect(await refusal(prepareOllama(await unusedPort(), DEFAULT, "yes"))).toContain(join(home, "ollama.log"));
    expect(readFileSync(join(home, "ollama.log"), "utf8")).toBe("no disk\n");
  });

  test.each([
    ["brew", "install ollama"],
    ["winget", "Ollama.Ollama"],
    ["micromamba", process.platform === "darwin" ? "conda-forge ollama" : "conda-forge ollama=*=cpu*"],
  ])("%s installs it after the command is shown", async (name, words) => {
    installer(name);
    expect(await prepareOllama(await unusedPort(), DEFAULT, "yes")).toBe(DEFAULT.model);
    expect(readFileSync(join(home, "asked"), "utf8")).toContain(words);
    expect(said).toContain(`\n  ${name} `);
  });

  test("nothing is installed when nobody can be asked", async () => {
    installer("brew");
    expect(await refusal(prepareOllama(await unusedPort(), DEFAULT, "never"))).toContain("not installed");
    expect(existsSync(join(home, "asked"))).toBe(false);
  });

  test("a failed install says what to do", async () => {
    program("brew", "process.exit(1)");
    expect(await refusal(prepareOllama(await unusedPort(), DEFAULT, "yes"))).toContain("with brew failed");
  });

  test("only a loopback address counts as this machine", () => {
    expect(["http://localhost:1", "http://127.0.0.1", "http://[::1]:1"].every(isThisMachine)).toBe(true);
    expect(["http://gpu.example:11434", "http://127.0.0.1.example"].some(isThisMachine)).toBe(false);
  });
});

test("reaches a remote Ollama at the address and with the key that the model's calls use", async () => {
  const server = await listen(({ url, headers }, _, response) => {
    const isRight = url === "/api/tags" && headers.authorization === "Bearer the-key";
    sendJson(response, { models: [{ name: "small:latest" }] }, isRight ? 200 : 401);
  });
  onTestFinished(server.close);
  const settings = parseSettings({ MODEL: "ollama/small", MODEL_URL: `${server.url}/v1`, MODEL_API_KEY: "the-key" });
  expect(await prepareModel(settings, "never", () => {})).toBe("ollama/small");
});
