import { describe, expect, it } from "vitest";
import { parseSettings, secretsOf } from "../../src/config.ts";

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
