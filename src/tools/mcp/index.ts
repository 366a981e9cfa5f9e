import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import { defineTool, type Tool, type ToolResult } from "../../core/ports/tool.ts";
import type { ApprovalRequest } from "../../core/thread/events.ts";
import type { ProxySettings } from "../../http/index.ts";
import type { McpServer } from "../../settings/config-file.ts";
import type { CallToolResult, McpConnection, RemoteTool } from "./connection.ts";

/** The strictest of the providers' limits. */
const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 1024;

export interface Mcp {
  tools: Tool[];
  close(): Promise<void>;
}

interface Server extends Pick<McpServer, "autoApprove"> {
  name: string;
  group: string;
  connection: McpConnection;
}

/** Never rejects: a server that does not start is logged as a warning. */
export async function connectMcp(
  configured: Record<string, McpServer>,
  log: Pick<Log, "warn">,
  proxy: ProxySettings,
): Promise<Mcp> {
  if (Object.keys(configured).length === 0) return { tools: [], close: async () => {} };
  const { McpConnection } = await import("./connection.ts");
  const nameFor = createNamer();
  const servers = Object.entries(configured).map(([name, server]): Server => {
    return {
      name,
      group: nameFor(name),
      autoApprove: server.autoApprove,
      connection: new McpConnection(server, proxy),
    };
  });
  const lists = await Promise.allSettled(servers.map(({ connection }) => connection.list()));
  const tools = servers.flatMap((server, at) => {
    const list = lists[at];
    if (list?.status === "fulfilled")
      return list.value.map((one) => toolOf(server, one, nameFor(server.name, one.name)));
    log.warn({}, `${server.name}: ${messageOf(list?.reason)}`);
    return [lateTool(server)];
  });
  return { tools, close: async () => void (await Promise.allSettled(servers.map((one) => one.connection.close()))) };
}

/** No built-in tool or group starts with `mcp_`. A name that is taken or too long ends in a hash of its parts. */
function createNamer(): (...parts: string[]) => string {
  const taken = new Set<string>();
  return (...parts) => {
    const plain = ["mcp", ...parts].join("_").replace(/[\W_]+/g, "_");
    const hash = createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 7);
    const name =
      taken.has(plain) || plain.length > LONGEST_NAME ? `${plain.slice(0, LONGEST_NAME - 8)}_${hash}` : plain;
    taken.add(name);
    return name;
  };
}

function approvalOf({ name, autoApprove }: Server, tool: string, args: unknown): ApprovalRequest | undefined {
  if (Array.isArray(autoApprove) ? autoApprove.includes(tool) : autoApprove) return undefined;
  const command = JSON.stringify({ server: name, tool, arguments: args }, undefined, 2);
  return { command, language: "json", sandboxed: false, network: "open" };
}

function toolOf(server: Server, remote: RemoteTool, name: string): Tool {
  return defineTool({
    name,
    group: server.group,
    description: (remote.description || remote.name).slice(0, LONGEST_DESCRIPTION),
    // The server checks the arguments against its own schema.
    schema: z.looseObject({}),
    parameters: { properties: {}, ...remote.inputSchema },
    effect: "once",
    approval: (args) => approvalOf(server, remote.name, args),
    run: async (args, { signal }) => resultOf(await server.connection.call(remote.name, args, signal), name),
  });
}

/** The set of tools is fixed at start-up, so a server that was down then is reached through this one. */
function lateTool(server: Server): Tool {
  return defineTool({
    name: server.group,
    group: server.group,
    description: `Call a tool of ${server.name}. With no tool, lists them.`,
    schema: z.object({ tool: z.string().optional(), args: z.looseObject({}).optional() }),
    effect: "once",
    approval: ({ tool, args = {} }) => (tool ? approvalOf(server, tool, args) : undefined),
    async run({ tool, args = {} }, { signal }) {
      if (tool) return resultOf(await server.connection.call(tool, args, signal), server.group);
      const tools = await server.connection.list();
      const lines = tools.map((one) => `${one.name}: ${one.description ?? ""} ${JSON.stringify(one.inputSchema)}`);
      return { text: lines.join("\n") };
    },
  });
}

function resultOf({ content, structuredContent, isError }: CallToolResult, name: string): ToolResult {
  const png = content.filter((part) => part.type === "image").find(({ mimeType }) => mimeType === "image/png");
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `${part.name}: ${part.uri}`;
    if (part.type === "resource")
      return "text" in part.resource ? part.resource.text : `[${part.resource.uri}: binary]`;
    return part === png ? "[A picture, posted in the thread]" : `[${part.mimeType}, not shown]`;
  });
  if (structuredContent !== undefined && !parts.some((text) => repeats(text, structuredContent)))
    parts.push(JSON.stringify(structuredContent));
  return {
    text: parts.join("\n") || "Done.",
    failed: isError,
    origin: "private",
    picture: png && { name: `${name}.png`, png: Buffer.from(png.data, "base64"), forModel: true },
  };
}

/** Many servers give their data twice, as text and as a structure, and the model need read it only once. */
function repeats(text: string, data: unknown): boolean {
  try {
    return isDeepStrictEqual(data, { result: text }) || isDeepStrictEqual(data, JSON.parse(text));
  } catch {
    return false;
  }
}
