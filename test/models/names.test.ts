import { expect, it } from "vitest";
import { endpointOf } from "../../src/models/endpoint.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { chooseModel, DEFAULT_MODEL, parseModelName } from "../../src/settings/model-names.ts";
import { failureOf, modelsFor } from "./harness.ts";

const choose = (variables: Record<string, string>) => chooseModel(parseSettings(variables));

it.each([
  ["openrouter/anthropic/claude", "openrouter", "anthropic/claude"],
  ["qwen3:4b", "ollama", "qwen3:4b"],
  ["hf.co/org/model", "ollama", "hf.co/org/model"],
])("reads the name %s", (name, provider, model) => {
  expect(parseModelName(name)).toEqual({ provider, model });
});

it("chooses MODEL, then OPENAI_MODEL, then the only key's provider, then the default", () => {
  expect(choose({ MODEL: "phi", OPENAI_MODEL: "gpt-x" })).toEqual({ name: "ollama/phi", configured: true });
  expect(choose({ OPENAI_MODEL: "gpt-x", ANTHROPIC_API_KEY: "k" }).name).toBe("openai/gpt-x");
  expect(choose({ GOOGLE_API_KEY: "k", GEMINI_API_KEY: "k" }).note).toMatch(/^Using gemini\/.*GEMINI_API_KEY/);
  expect(choose({})).toEqual({ name: DEFAULT_MODEL, configured: false });
});

it("asks for MODEL where it would have to guess", () => {
  expect(() => choose({ OPENAI_API_KEY: "k", DEEPSEEK_API_KEY: "k" })).toThrow(/OPENAI_API_KEY and DEEPSEEK_API_KEY/);
  expect(() => choose({ AZURE_OPENAI_API_KEY: "k" })).toThrow(/MODEL=azure\//);
  expect(() => choose({ MODEL: "openai/" })).toThrow(/names no model/);
});

it.each([
  ["anthropic/claude", "ANTHROPIC_API_KEY"],
  ["azure/ours", "AZURE_OPENAI_ENDPOINT"],
  ["custom/x", "MODEL_URL"],
])("names what %s lacks, when it is first used", async (name, variable) => {
  const failure = await failureOf(modelsFor({})(name).profile());
  expect(failure).toMatchObject({ kind: "permanent", message: expect.stringContaining(variable) });
});

it("returns one model for each name", () => {
  const models = modelsFor({});
  expect(models("phi")).toBe(models("ollama/phi"));
});

it("keeps MODEL_URL and MODEL_API_KEY from every provider but the main one", () => {
  const main = { MODEL: "openai/a", MODEL_URL: "http://127.0.0.1:8000/v1", MODEL_API_KEY: "main" };
  const settings = parseSettings(main, { DEEPSEEK_API_KEY: "own" });
  expect(endpointOf("openai/b", settings)).toMatchObject({ url: main.MODEL_URL, key: "main" });
  expect(endpointOf("deepseek/c", settings)).toMatchObject({ url: "https://api.deepseek.com", key: "own" });
  expect(endpointOf("ollama/d", settings)).toMatchObject({ url: "http://127.0.0.1:11434", key: undefined });
  expect(() => endpointOf("gemini/e", settings)).toThrow(/GEMINI_API_KEY/);
});

it.each(["/", "/openai/v1/", "/openai/deployments/ours/chat/completions?api-version=1"])(
  "finds Azure's v1 API from an endpoint that ends in %s",
  (path) => {
    const settings = parseSettings({ AZURE_OPENAI_ENDPOINT: `https://r.example${path}`, AZURE_OPENAI_API_KEY: "k" });
    expect(endpointOf("azure/ours", settings).url).toBe("https://r.example/openai/v1");
  },
);
