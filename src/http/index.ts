// All outbound traffic starts here, so the proxy, cookies and the address guard are decided in one place.
// Take `httpClient(settings)` wherever the settings are at hand, and use the member that fits the caller.

import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIP, type Socket } from "node:net";
import { connect as startTls } from "node:tls";
import { type Dispatcher, request } from "undici";
import { messageOf } from "../core/errors.ts";
import { joinBytes } from "../core/pace.ts";
import { checkedAddress, createDispatcher, openSocket } from "./connections.ts";
import type { Guard } from "./guard.ts";
import { hostOf, isSecure, loginOf, type ProxySettings, proxyFor, refusal } from "./proxy.ts";
import { followRedirects } from "./redirects.ts";

export type { ProxySettings };

export interface FetchOptions extends RequestInit {
  /** Checks every hop. Give one whenever the address comes from a model, a page or a person in the chat. */
  guard?: Guard;
  /** More headers for one hop, such as a token that only some hosts may see. It may throw to refuse the hop. */
  headersFor?(url: URL): Record<string, string> | undefined;
}

export interface RequestOptions extends Pick<Dispatcher.RequestOptions, "body"> {
  method?: string;
  headers?: Record<string, string | string[] | undefined>;
  signal?: AbortSignal | null;
  guard?: Guard;
}

export interface HttpClient {
  /**
   * The standard fetch, for pages, APIs, downloads and any SDK's `fetch` option. It sends a login in the address as Basic
   * authorization. It follows redirects with their cookies, unless `redirect` says otherwise, and `authorization` never
   * follows one to another origin. It gives up after 300 s of silence. `reasonOf` puts its failures into words.
   */
  fetch(url: string | URL | Request, options?: FetchOptions): Promise<Response>;
  /** undici's lighter `request`, for model calls. It has no time limits, follows no redirect and decompresses nothing. */
  request(url: string | URL, options?: RequestOptions): Promise<Dispatcher.ResponseData>;
  /** For an SDK that takes an undici dispatcher, such as discord.js's `rest.agent` or Slack's Socket Mode. */
  dispatcher: Dispatcher;
  /** For a library that takes one of Node's agents, such as `ws`. It is undefined when the address is not proxied. */
  agentFor(url: string | URL): HttpAgent | undefined;
  /** For an SDK that takes only a proxy's address. The address may hold a password. */
  proxyFor(url: string | URL): string | undefined;
  /** A bare connection to the URL's host and port, for traffic that the bot only relays. */
  connect(url: URL, guard?: Guard): Promise<Socket>;
}

const clients = new Map<string, HttpClient>();

/** Callers with the same proxy settings share a client and its open connections, so this is cheap to call each time. */
export function httpClient(settings: ProxySettings): HttpClient {
  const { HTTPS_PROXY, HTTP_PROXY, NO_PROXY, PROXY_DNS } = settings;
  const used = HTTPS_PROXY || HTTP_PROXY ? { HTTPS_PROXY, HTTP_PROXY, NO_PROXY, PROXY_DNS } : {};
  const key = JSON.stringify(used);
  const client = clients.get(key) ?? createClient(used);
  clients.set(key, client);
  return client;
}

/** Why a request failed. All that fetch itself says is "fetch failed". */
export function reasonOf(error: unknown): string {
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  if (error instanceof TypeError && error.cause) return reasonOf(error.cause);
  return messageOf(error);
}

/** The body, or undefined if it passes the limit. The count is of decoded bytes, so compression is no way round it. */
export async function readBody(response: Response, maxBytes: number): Promise<Buffer | undefined> {
  if (Number(response.headers.get("content-length")) > maxBytes) return void (await response.body?.cancel());
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return joinBytes(chunks);
}

function createClient(settings: ProxySettings): HttpClient {
  const shared = createDispatcher(settings);

  /** Every request passes through here. `use` gets the address without its login. */
  async function send<Reply>(
    url: URL,
    guard: Guard | undefined,
    use: (address: URL, dispatcher: Dispatcher, login: { authorization?: string }) => Promise<Reply>,
  ): Promise<Reply> {
    const authorization = loginOf(url);
    const bare = authorization ? Object.assign(new URL(url), { username: "", password: "" }) : url;
    const login = authorization ? { authorization } : {};
    const address = await checkedAddress(settings, url, guard, isSecure(url));
    if (!address) return use(bare, shared, login);
    const pinned = createDispatcher(settings, address);
    // Closing waits until the reply's body has been read or cancelled.
    return use(bare, pinned, login).finally(() => void pinned.close());
  }

  return {
    dispatcher: shared,
    proxyFor: (url) => proxyFor(settings, new URL(url))?.href,
    connect: async (url, guard) => openSocket(settings, url, await checkedAddress(settings, url, guard, false)),

    async fetch(input, { guard, headersFor, ...given } = {}) {
      const init = input instanceof Request ? { ...(await optionsOf(input)), ...given } : given;
      const first = new URL(input instanceof Request ? input.url : input);
      const hop = (url: URL, options: RequestInit): Promise<Response> =>
        send(url, guard, (address, dispatcher, login) => {
          const headers = new Headers({ ...login, ...Object.fromEntries(new Headers(options.headers)) });
          for (const [name, value] of Object.entries(headersFor?.(address) ?? {})) headers.set(name, value);
          return fetch(address, { ...options, headers, dispatcher } as unknown as RequestInit).catch((error) => {
            // A proxy's 407 is the one failure for which fetch gives no cause.
            const proxy = /^$|^proxy authentication/.test(reasonOf(error)) && proxyFor(settings, url);
            throw proxy ? new TypeError("fetch failed", { cause: refusal(proxy, 407, url.host) }) : error;
          });
        });
      return (init.redirect ?? "follow") === "follow" ? followRedirects(first, init, hop) : hop(first, init);
    },

    request: async (url, { guard, headers, ...options } = {}) =>
      send(new URL(url), guard, (address, dispatcher, login) =>
        request(address, {
          ...options,
          headers: { ...login, ...headers },
          dispatcher,
          headersTimeout: 0,
          bodyTimeout: 0,
        }),
      ),

    agentFor(given) {
      const url = new URL(given);
      if (!proxyFor(settings, url)) return undefined;
      const agent = isSecure(url) ? new HttpsAgent() : new HttpAgent();
      // A library may use one agent for several hosts, so each connection names its own.
      agent.createConnection = ({ host, port }, done) => {
        const target = new URL(`${url.protocol}//${isIP(host ?? "") === 6 ? `[${host}]` : host}:${port}`);
        const name = hostOf(target);
        const servername = isIP(name) ? undefined : name;
        openSocket(settings, target).then(
          (socket) => done?.(null, isSecure(url) ? startTls({ socket, host: name, servername }) : socket),
          (error: Error) => done?.(error, undefined as never),
        );
        return undefined;
      };
      return agent;
    },
  };
}

async function optionsOf(given: Request): Promise<RequestInit> {
  const { method, headers, signal, redirect } = given;
  return { method, headers, signal, redirect, body: given.body && (await given.arrayBuffer()) };
}
