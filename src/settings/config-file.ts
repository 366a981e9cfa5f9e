import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { z } from "zod";
import { messageOf, UserError } from "../core/errors.ts";
import type { Config } from "../core/ports/services.ts";
import type { Budget } from "../core/thread/events.ts";
import type { Place } from "../core/thread/place.ts";
import { loadVariables, passwordsIn, type Settings, type Variables } from "./index.ts";
import { fullModelName } from "./model-names.ts";
import { SHORTEST_SECRET } from "./secrets.ts";
import { readTextFile } from "./text-file.ts";

const USUAL_PATH = "threadwright.json";
/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`, as other MCP clients write them. */
const REFERENCE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

const strings = z.record(z.string(), z.string());
const seconds = z.number().positive().max(86_400);
const limit = z.number().min(0).optional();

const serverSchema = z
  .strictObject({
    type: z.enum(["stdio", "http", "streamable-http", "streamableHttp"]).optional(),
    command: z.string().min(1).optional().describe("The program of a stdio server"),
    args: z.array(z.string()).default([]),
    env: strings.default({}).describe("The server gets these, and little else of the bot's environment"),
    cwd: z.string().optional(),
    url: z.string().min(1).optional().describe("The address of a streamable HTTP server"),
    headers: strings.default({}),
    autoApprove: z
      .union([z.boolean(), z.array(z.string())], "expected true, false or a list of the server's tool names")
      .default(false)
      .describe("The server's tools that need no approval, or true for all"),
    disabled: z.boolean().default(false),
    startSeconds: seconds.default(30),
    callSeconds: seconds.default(120),
  })
  .refine(({ command, url }) => !command !== !url, 'needs either "command" or "url"');

const profileSchema = z
  .strictObject({
    model: z.string().min(1).describe("provider/name"),
    temperature: z.number().min(0).max(2),
    tools: z.array(z.string()).describe("Names of tools or groups. Others are off"),
    mode: z.enum(["ask", "plan", "research"]).describe("How a new thread starts"),
    steps: z.enum(["replies", "card", "off"]),
    budget: z
      .strictObject({ dollars: limit, tokens: limit, cycles: limit, toolCalls: limit, minutes: limit })
      .describe("For one run. 0 is no limit"),
    instructionsFile: z.string().min(1).describe("Added to the system prompt. Relative to this file"),
  })
  .partial();

export const configFileSchema = z.strictObject({
  $schema: z.string().optional(),
  mcpServers: z.record(z.string(), serverSchema).default({}),
  channels: z.record(z.string(), profileSchema).default({}).describe("Profiles, by channel id"),
});

export type McpServer = z.output<typeof serverSchema>;
export type Profile = Partial<Omit<Config, "budget">> & { budget?: Partial<Budget> };

export interface ConfigFile {
  /** Holds only the keys that the file sets, so it can be spread over the defaults. */
  profileOf(place: Place | undefined): Profile;
  profiles: Map<string, Profile>;
  /** Those that are enabled, with their variables filled in. */
  mcpServers: Record<string, McpServer>;
  secrets: string[];
  /** The names of the variables that it refers to. */
  variables: string[];
}

export function loadConfigFile(
  { CONFIG_FILE }: Pick<Settings, "CONFIG_FILE">,
  variables: Variables = loadVariables(),
): ConfigFile {
  const path = CONFIG_FILE ?? USUAL_PATH;
  if (CONFIG_FILE && !existsSync(path)) throw new UserError(`CONFIG_FILE names ${path}, which does not exist.`);
  const file = parseFile(path, existsSync(path) ? readTextFile(path) : "");

  function eachOf<Given, Made>(key: string, all: Record<string, Given>, make: (one: Given) => Made): [string, Made][] {
    return Object.entries(all).map(([name, one]) => {
      try {
        return [name, make(one)];
      } catch (error) {
        throw new UserError(`${path}: ${key}.${name}: ${messageOf(error)}`);
      }
    });
  }

  const secrets = new Set<string>();
  const servers = eachOf("mcpServers", file.mcpServers, (one) => (one.disabled ? one : fill(one, variables, secrets)));
  const profiles = new Map(
    eachOf("channels", file.channels, ({ model, instructionsFile, ...others }): Profile => {
      const instructions = instructionsFile && readTextFile(resolve(dirname(path), instructionsFile)).trim();
      return { ...others, ...(model && { model: fullModelName(model) }), ...(instructions && { instructions }) };
    }),
  );
  return {
    profiles,
    variables: [...JSON.stringify(file).matchAll(REFERENCE)].map(([, name = ""]) => name),
    profileOf: (place) => (place && profiles.get(place.channel)) ?? {},
    mcpServers: Object.fromEntries(servers.filter(([, { disabled }]) => !disabled)),
    secrets: [...secrets].filter((secret) => secret.length >= SHORTEST_SECRET && !isAbsolute(secret)),
  };
}

function parseFile(path: string, text: string): z.output<typeof configFileSchema> {
  let json: unknown;
  try {
    json = JSON.parse(text.trim() ? text : "{}");
  } catch (error) {
    const line = (_: string, at: string): string => `on line ${text.slice(0, Number(at)).split("\n").length}`;
    const cause = messageOf(error).replace(/(?:in JSON )?at position (\d+).*/, line);
    throw new UserError(
      `${path} is not JSON: ${cause}.\nJSON has straight quotes, no comments and no trailing commas.`,
    );
  }
  const parsed = configFileSchema.safeParse(json);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((one) => [path, one.path.join("."), one.message].filter(Boolean).join(": "));
  throw new UserError(`${problems.join("\n")}\nSee docs/extending.md for the keys.`);
}

/** Fills in the variables, and adds to `secrets` whatever may be one. */
function fill(server: McpServer, variables: Variables, secrets: Set<string>): McpServer {
  function expand(text: string, key = ""): string {
    const filled = text.replace(REFERENCE, (_, name: string, usual?: string) => {
      const value = variables[name];
      if (value) secrets.add(value);
      else if (usual === undefined) throw new Error(`${name} is not set. Set it in .env or in the environment.`);
      return value || (usual ?? "");
    });
    if (/key|token|secret|password|authorization/i.test(key)) secrets.add(filled.replace(/^(Bearer|Basic) /i, ""));
    for (const password of passwordsIn(filled)) secrets.add(password);
    return filled;
  }
  const values = (all: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(all).map(([key, value]) => [key, expand(value, key)]));

  const [command, cwd, url] = [server.command, server.cwd, server.url].map((text) => text && expand(text));
  if (url !== undefined && !/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new Error("url must be an address that starts with http:// or https://");
  }
  const args = server.args.map((text) => expand(text));
  return { ...server, command, cwd, url, args, env: values(server.env), headers: values(server.headers) };
}
