import {
  type CallToolResult,
  Client,
  ProtocolError,
  type Tool as RemoteTool,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { messageOf } from "../../core/errors.ts";
import type { McpServer } from "../../settings/config-file.ts";

export type { CallToolResult, RemoteTool };

const STDERR_CHARS = 300;

/** One server. It is started when first needed, and again after it has died or hung. */
export class McpConnection {
  readonly #server: McpServer;
  #client: Client | undefined;
  #ready: Promise<Client> | undefined;
  #users = 0;
  #closed = false;
  #stderr = "";

  constructor(server: McpServer) {
    this.#server = server;
  }

  async list(): Promise<RemoteTool[]> {
    const { tools } = await this.#use((client) => client.listTools(undefined, this.#startLimit()));
    return tools.filter(({ execution }) => execution?.taskSupport !== "required");
  }

  /** Never repeats a call: it may have had its effect. */
  call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const timeout = this.#server.callSeconds * 1000;
    return this.#use((client) => client.callTool({ name, arguments: args }, { signal, timeout }));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#client?.close();
  }

  #startLimit(): { timeout: number } {
    return { timeout: this.#server.startSeconds * 1000 };
  }

  async #use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    // A server that is busy with another call may not answer a ping, and must not be restarted for that.
    if (this.#users++ === 0 || !this.#ready) this.#ready = this.#reach();
    try {
      return await work(await this.#ready);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : "";
      const lastWords = this.#stderr.trim() && ` It last wrote: ${this.#stderr.trim()}`;
      throw new Error(`the MCP server failed: ${messageOf(error)}${cause}.${lastWords}`);
    } finally {
      this.#users--;
    }
  }

  async #reach(): Promise<Client> {
    const old = this.#client;
    // Even a refusal of the ping shows that the server is alive.
    const alive = await old?.ping(this.#startLimit()).catch((error: unknown) => error instanceof ProtocolError);
    if (old && alive) return old;
    await old?.close();
    if (this.#closed) throw new Error("the bot is stopping");
    const client = new Client({ name: "threadwright", version: "1" });
    this.#client = client;
    await client.connect(this.#transport(), this.#startLimit());
    return client;
  }

  #transport(): Transport {
    const { url, headers, command = "", args, env, cwd } = this.#server;
    if (url) return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
    const transport = new StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
    this.#stderr = "";
    transport.stderr?.on("data", (chunk) => {
      this.#stderr = `${this.#stderr}${chunk}`.slice(-STDERR_CHARS);
    });
    return transport;
  }
}
