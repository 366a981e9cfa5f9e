import {
  type CallToolResult,
  Client,
  ProtocolError,
  type Tool as RemoteTool,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
  type Transport,
  type VersionNegotiationOptions,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { messageOf } from "../../core/errors.ts";
import { httpClient, type ProxySettings } from "../../http/index.ts";
import type { McpServer } from "../../settings/config-file.ts";

export type { CallToolResult, RemoteTool };

const STDERR_CHARS = 300;
/** An older server on stdio may never answer the question about its protocol, so we do not wait long for that. */
const STDIO_PROBE_MS = 3000;

/** One server. It is started when first needed, and again after it has died or hung. */
export class McpConnection {
  readonly #server: McpServer;
  readonly #proxy: ProxySettings;
  #client: Client | undefined;
  #transport: Transport | undefined;
  #ready: Promise<Client> | undefined;
  #users = 0;
  #closed = false;
  #stderr = "";

  constructor(server: McpServer, proxy: ProxySettings) {
    this.#proxy = proxy;
    this.#server = server;
  }

  async list(): Promise<RemoteTool[]> {
    const { tools } = await this.#use((client) => client.listTools(undefined, this.#startLimit()));
    return tools.filter(({ execution }) => execution?.taskSupport !== "required");
  }

  /** Never repeats a call: it may have had its effect. */
  call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const timeout = this.#server.callSeconds * 1000;
    const doubt = " The call may have taken effect all the same.";
    return this.#use((client) => client.callTool({ name, arguments: args }, { signal, timeout }), doubt);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#disconnect();
  }

  async #disconnect(): Promise<void> {
    await this.#client?.close();
    // Until the protocol is agreed, the client does not hold the transport.
    await this.#transport?.close();
  }

  #startLimit(): { timeout: number } {
    return { timeout: this.#server.startSeconds * 1000 };
  }

  /** `doubt` is added to a failure that comes after the server was reached. */
  async #use<Result>(work: (client: Client) => Promise<Result>, doubt = ""): Promise<Result> {
    // A server that is busy with another call may not answer a ping, and must not be restarted for that.
    if (this.#users++ === 0 || !this.#ready) this.#ready = this.#reach();
    let client: Client | undefined;
    try {
      client = await this.#ready;
      return await work(client);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : "";
      const lastWords = this.#stderr.trim() && ` It last wrote: ${this.#stderr.trim()}`;
      throw new Error(`the MCP server failed: ${messageOf(error)}${cause}.${client ? doubt : ""}${lastWords}`);
    } finally {
      this.#users--;
    }
  }

  async #reach(): Promise<Client> {
    if (this.#client && (await this.#answers(this.#client))) return this.#client;
    const { url } = this.#server;
    const { timeout } = this.#startLimit();
    try {
      return await this.#connect({
        mode: "auto",
        probe: { timeoutMs: url ? timeout : Math.min(STDIO_PROBE_MS, timeout) },
      });
    } catch (error) {
      // Some older HTTP servers fail on the question about their protocol, and still take the old handshake.
      if (error instanceof SdkError && error.code === SdkErrorCode.EraNegotiationFailed)
        return this.#connect({ mode: "legacy" });
      // A newer server that was slow to start was taken for an old one, and has refused the old handshake.
      if (error instanceof ProtocolError && !url) return this.#connect({ mode: "auto", probe: { timeoutMs: timeout } });
      throw error;
    }
  }

  /** Even a refusal shows that the server is alive. */
  async #answers(client: Client): Promise<boolean> {
    try {
      // The protocol of 2026 has no ping.
      await (client.getProtocolEra() === "modern"
        ? client.discover(this.#startLimit())
        : client.ping(this.#startLimit()));
      return true;
    } catch (error) {
      return error instanceof ProtocolError;
    }
  }

  async #connect(versionNegotiation: VersionNegotiationOptions): Promise<Client> {
    await this.#disconnect();
    if (this.#closed) throw new Error("the bot is stopping");
    const client = new Client({ name: "threadwright", version: "1" }, { versionNegotiation });
    this.#client = client;
    this.#transport = this.#createTransport();
    await client.connect(this.#transport, this.#startLimit());
    return client;
  }

  #createTransport(): Transport {
    const { url, headers, command = "", args, env, cwd } = this.#server;
    if (url)
      return new StreamableHTTPClientTransport(new URL(url), {
        requestInit: { headers },
        fetch: httpClient(this.#proxy).fetch,
      });
    const transport = new StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
    this.#stderr = "";
    transport.stderr?.on("data", (chunk) => {
      this.#stderr = `${this.#stderr}${chunk}`.slice(-STDERR_CHARS);
    });
    return transport;
  }
}
