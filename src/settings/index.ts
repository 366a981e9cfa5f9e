import { existsSync, statSync } from "node:fs";
import { unescape as percentDecoded } from "node:querystring";
import { parse } from "dotenv";
import { z } from "zod";
import { UserError } from "../core/errors.ts";
import { isSourceName, SOURCE_HINTS } from "./search-sources.ts";
import { readTextFile } from "./text-file.ts";

export const ENV_FILE = ".env";

const text = z.string().optional();
const url = z.url({ protocol: /^https?$/, error: "an address that starts with http:// or https://" });
const list = z
  .string()
  .transform((value) => value.split(/[\s,;]+/).filter(Boolean))
  .default([]);

function whole(min: number, max: number): z.ZodType<number, unknown> {
  const error = `a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error });
}

function between(min: number, max: number): z.ZodType<number, unknown> {
  const error = `a number from ${min} to ${max}`;
  return z.coerce.number({ error }).min(min, { error }).max(max, { error });
}

function limit(usual: number): z.ZodType<number, unknown> {
  const error = "a number, or 0 for no limit";
  return z.coerce.number({ error }).min(0, { error }).default(usual);
}

function oneOf<const Value extends string>(...values: [Value, ...Value[]]): z.ZodType<Value, unknown> {
  return z.preprocess((value) => String(value).toLowerCase(), z.enum(values, `one of ${values.join(", ")}`));
}

/** A setting that names a file, whose value is the file's text. */
const fileText = z
  .string()
  .refine((path) => statSync(path, { throwIfNoEntry: false })?.isFile(), "the path of a text file")
  .transform((path) => readTextFile(path).trim());

/** Ollama's own convention: the scheme and the port may be left out, and 0.0.0.0 means this machine. */
const ollamaHost = z
  .string()
  .transform((host) => (host.includes("://") ? host : `http://${host}${/:\d+/.test(host) ? "" : ":11434"}`))
  .transform((host) => host.replace(/\/\/(0\.0\.0\.0|(?=:))/, "//127.0.0.1"))
  .pipe(url);

/** Other programs also take a bare `host:port`. A path is the sign of a password with a `/` or `#` in it. */
const proxy = z
  .string()
  .transform((address) => (address.includes("://") ? address : `http://${address}`))
  .refine(
    (address) => /^https?:\/\/[^/]+\/$/.test(URL.parse(address)?.href ?? ""),
    "an address such as http://user:password@proxy:3128, with any / ? or # in the password percent-encoded. SOCKS is not supported",
  );

/** A path, as in `TZ=:/etc/localtime`, means the machine's own zone. Offsets are refused, since POSIX reverses their sign. */
const timeZone = z.string().transform((given, context) => {
  const name = given.replace(/^:/, "").replace(/^(UTC|GMT)0$/, "UTC");
  if (name.startsWith("/")) return undefined;
  try {
    if (/^[a-z]/i.test(name)) return new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    // The issue below names the fix.
  }
  context.addIssue("the name of a time zone, such as Europe/Paris, America/New_York or UTC");
  return z.NEVER;
});

const searchSources = list.transform((given, context) => {
  const names = [...new Set(given.map((name) => name.toLowerCase()))];
  if (names.every(isSourceName)) return names;
  const unknown = names.filter((name) => !isSourceName(name)).join(", ");
  context.addIssue(`a list of any of ${Object.keys(SOURCE_HINTS).join(", ")}; it has ${unknown}`);
  return z.NEVER;
});

export const settingsSchema = z.object({
  DISCORD_TOKEN: text.transform((token) => token?.replace(/^Bot\s+/i, "")),
  DISCORD_API_URL: url.default("https://discord.com/api"),
  SLACK_BOT_TOKEN: text,
  SLACK_APP_TOKEN: text,
  SLACK_SIGNING_SECRET: text,
  SLACK_BUTTONS: oneOf("auto", "on", "off").default("auto"),
  SLACK_API_URL: url.default("https://slack.com/api/"),
  CATCH_UP_HOURS: between(0, 720).default(24),
  DM_ACCESS: oneOf("members", "anyone", "off").default("members"),
  READ_CHAT: oneOf("on", "off").default("on"),
  PORT: whole(1, 65_535).optional(),

  MODEL: text,
  MODEL_URL: url.optional(),
  MODEL_API_KEY: text,
  MODEL_PROTOCOL: oneOf("auto", "native", "text").default("auto"),
  MODEL_CONTEXT: whole(1024, 10_000_000).optional(),
  MODEL_TEMPERATURE: between(0, 2).optional(),
  MODEL_CONCURRENCY: whole(1, 10_000).optional(),
  MODEL_CONCURRENCY_SCOPE: oneOf("cluster", "worker").default("cluster"),
  MODEL_FIRST_TOKEN_SECONDS: between(0.1, 86_400).default(900),
  MODEL_IDLE_SECONDS: between(0.1, 86_400).default(120),
  MODEL_RETRIES: whole(0, 10).default(3),
  FALLBACK_MODEL: text,
  EMBEDDING_MODEL: text,
  TRANSCRIPTION_MODEL: text,
  TRANSCRIPTION_URL: url.optional(),
  TRANSCRIPTION_API_KEY: text,
  ALLOWED_MODELS: list,
  COMPACTION_PROMPT_FILE: fileText.optional(),
  OLLAMA_HOST: ollamaHost.default("http://127.0.0.1:11434"),
  HF_ENDPOINT: url.default("https://huggingface.co"),
  OPENAI_API_KEY: text,
  OPENAI_BASE_URL: url.optional(),
  OPENAI_ENDPOINT: url.optional(),
  OPENAI_MODEL: text,
  AZURE_OPENAI_API_KEY: text,
  AZURE_OPENAI_ENDPOINT: url.optional(),
  ANTHROPIC_API_KEY: text,
  ANTHROPIC_BASE_URL: url.optional(),
  GEMINI_API_KEY: text,
  GOOGLE_API_KEY: text,
  DEEPSEEK_API_KEY: text,
  OPENROUTER_API_KEY: text,

  CONFIG_FILE: text,
  DATA_DIR: z.string().default("./data"),
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: "an address that starts with postgres://" }).optional(),
  SEARXNG_URL: url.optional(),
  TAVILY_API_KEY: text,
  OLLAMA_API_KEY: text,
  SEARCH_SOURCES: searchSources,
  SEARCH_CONTACT: z.email("an email address").optional(),
  ALLOW_PRIVATE_HOSTS: list,
  HTTPS_PROXY: proxy.optional(),
  HTTP_PROXY: proxy.optional(),
  NO_PROXY: list,
  PROXY_DNS: oneOf("local", "remote").default("local"),
  SANDBOX: oneOf("auto", "bubblewrap", "container", "e2b", "host", "off").default("auto"),
  CONTAINER_ENGINE: text,
  CONTAINER_IMAGE: z
    .string()
    .regex(/^\w\S*$/, "the name of an image")
    .default("docker.io/library/python:3.13-slim"),
  SHELL_DIR: text,
  COMMAND_SECONDS: between(0.1, 3600).default(30),
  WORKSPACE_MB: whole(1, 1_000_000).default(500),
  PIP_INDEX_URL: url.optional(),
  E2B_API_KEY: text,
  E2B_TEMPLATE_ID: text,
  E2B_API_URL: url.optional(),
  E2B_SANDBOX_URL: url.optional(),

  APPROVERS: list,
  APPROVAL_MINUTES: between(0.01, 10_080).default(30),
  ALLOWED_USERS: list,
  ALLOWED_CHANNELS: list,
  ALLOWED_SERVERS: list,
  STEPS: oneOf("replies", "card", "off").default("replies"),
  MAX_STEPS: whole(1, 10_000).default(42),
  RUNS_PER_USER_PER_HOUR: whole(1, 1_000_000).default(60),
  RUN_DOLLARS: limit(2),
  RUN_TOKENS: limit(0),
  RESEARCH_STYLE: oneOf("auto", "guided", "free").default("auto"),
  RESEARCH_CYCLES: limit(10),
  RESEARCH_TOOL_CALLS: limit(100),
  RESEARCH_MINUTES: limit(0),
  USER_DAILY_DOLLARS: limit(0),
  USER_DAILY_TOKENS: limit(0),
  CHANNEL_DAILY_DOLLARS: limit(0),
  CHANNEL_DAILY_TOKENS: limit(0),
  QUESTION_MINUTES: between(0.01, 10_080).default(30),
  TZ: timeZone.optional(),
  LOG_LEVEL: oneOf("debug", "info", "warn", "error", "silent").optional(),
});

export type Settings = z.output<typeof settingsSchema>;
export type Variables = Record<string, string | undefined>;

/** These are also read in lower case, which wins, as it does in other programs. */
export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] as const;

function inBothCases(source: Variables): Variables {
  const pairs = PROXY_VARIABLES.flatMap((name) => {
    const value = source[name.toLowerCase()]?.trim() || source[name];
    return [name, name.toLowerCase()].map((spelling) => [spelling, value]);
  });
  return { ...source, ...Object.fromEntries(pairs) };
}

/** Later sources win. An empty value means unset. */
function merge(sources: Variables[]): Record<string, string> {
  const given = sources.map(inBothCases).flatMap(Object.entries);
  return Object.fromEntries(given.flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])));
}

export function parseSettings(...sources: Variables[]): Settings {
  const given = merge(sources);
  const parsed = settingsSchema.safeParse(given);
  const problems = new Map(parsed.error?.issues.map(({ path, message }) => [String(path[0]), `must be ${message}`]));
  // Left in a token, a quotation mark would only show as a refusal by the service.
  for (const name of Object.keys(settingsSchema.shape)) {
    if (/^["'`‘’“”„]|["'`‘’“”]$/.test(given[name] ?? "")) problems.set(name, "has a stray or curly quotation mark");
  }
  if (parsed.success && problems.size === 0) return parsed.data;
  const lines = [...problems].map(([name, problem]) => `${name} ${problem}.`);
  throw new UserError(`${lines.join("\n")}\nCorrect it in .env or in the environment.`);
}

export function readEnvFile(): string {
  return existsSync(ENV_FILE) ? readTextFile(ENV_FILE) : "";
}

/** Every variable, settings or not. The environment wins over `.env`. */
export function loadVariables(): Record<string, string> {
  return merge([parse(readEnvFile()), process.env]);
}

/** For the program, whose process takes the time zone. The library leaves its host's zone alone, so it does not call this. */
export function loadSettings(): Settings {
  const settings = parseSettings(loadVariables());
  if (settings.TZ) process.env.TZ = settings.TZ;
  return settings;
}

/** Every token, key and URL password that is set. A password is given both as written and decoded. */
export function secretsOf(settings: Settings): string[] {
  const secrets = Object.entries(settings).flatMap(([name, value]) => {
    if (typeof value !== "string") return [];
    if (/_(TOKEN|KEY|SECRET)$/.test(name)) return [value];
    return /_(URL|HOST|ENDPOINT|PROXY)$/.test(name) ? passwordsIn(value) : [];
  });
  return [...new Set(secrets)];
}

export function passwordsIn(address: string): string[] {
  const url = URL.parse(address);
  const passwords = [url?.password, url?.searchParams.get("password")];
  return passwords.flatMap((password) => (password ? [password, percentDecoded(password)] : []));
}

/** For programs that act for the operator, such as Ollama and its installer. Never for the model's commands. */
export function operatorEnvironment(): Variables {
  return process.env;
}

/** The proxy settings as variables for another program, which would not see those that are in `.env`. */
export function proxyEnvironment({ HTTPS_PROXY, HTTP_PROXY, NO_PROXY }: Settings): Record<string, string> {
  if (!HTTPS_PROXY && !HTTP_PROXY) return {};
  const direct = NO_PROXY.join(",") || "localhost,127.0.0.1,::1";
  return merge([{ HTTPS_PROXY: HTTPS_PROXY ?? HTTP_PROXY, HTTP_PROXY, NO_PROXY: direct }]);
}
