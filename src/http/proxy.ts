// The operator's proxy: which addresses go through it, and the two ways of asking it for one.
import { isIP, type Socket } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import ipaddr from "ipaddr.js";
import { Client, type Dispatcher } from "undici";
import { messageOf } from "../core/errors.ts";
import type { Settings } from "../settings/index.ts";

export type ProxySettings = Partial<Pick<Settings, "HTTPS_PROXY" | "HTTP_PROXY" | "NO_PROXY" | "PROXY_DNS">>;

const OLLAMA_PORT = "11434";
const TUNNEL_MS = 30_000;

/** The host without the brackets that a URL puts around an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$|\.$/g, "");
}

export function portOf(url: URL): number {
  return Number(url.port) || (isSecure(url) ? 443 : 80);
}

export function isSecure({ protocol }: URL): boolean {
  return protocol === "https:" || protocol === "wss:";
}

/** The login in an address, as the value of an authorization header. */
export function loginOf({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(`${percentDecoded(username)}:${percentDecoded(password)}`).toString("base64")}`;
}

/** The proxy that a request for this address goes through, if any. */
export function proxyFor(settings: ProxySettings, url: URL): URL | undefined {
  const { HTTPS_PROXY, HTTP_PROXY, NO_PROXY = [] } = settings;
  const proxy = (isSecure(url) && HTTPS_PROXY) || HTTP_PROXY;
  if (!proxy || NO_PROXY.some((entry) => exempts(entry.toLowerCase(), url))) return undefined;
  // To a proxy, localhost is its own machine. An operator who wrote NO_PROXY decides, except about Ollama's own port.
  return isLoopback(hostOf(url)) && (NO_PROXY.length === 0 || url.port === OLLAMA_PORT) ? undefined : new URL(proxy);
}

function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(host);
}

/** An entry of NO_PROXY is `*`, a range of addresses, or a host with its subdomains and perhaps a port. */
function exempts(entry: string, url: URL): boolean {
  const host = hostOf(url);
  if (entry === "*") return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return isIP(host) > 0 && ipaddr.parse(host).kind() === range[0].kind() && ipaddr.parse(host).match(range);
  }
  const written = entry.replace(/^\w+:\/\/|\/$/g, "").replace(/^\*?\./, "");
  const listed = URL.parse(`any://${isIP(written) === 6 ? `[${written}]` : written}`);
  if (!listed || (listed.port && Number(listed.port) !== portOf(url))) return false;
  const name = hostOf(listed);
  return host === name || host.endsWith(`.${name}`) || (isLoopback(host) && isLoopback(name));
}

function headersFor(proxy: URL, host: string): Record<string, string> {
  const login = loginOf(proxy);
  return { host, ...(login && { "proxy-authorization": login }) };
}

/** These messages name the proxy by its host alone, because its address may hold a password. */
export function refusal(proxy: URL, status: number, target: string): Error {
  const fix =
    status === 407
      ? "Check the user name and password in HTTPS_PROXY and HTTP_PROXY."
      : "Allow it there, or list it in NO_PROXY.";
  return new Error(`The proxy at ${proxy.host} did not connect to ${target} (HTTP ${status}). ${fix}`);
}

export function unreachable(proxy: URL, cause: NodeJS.ErrnoException): Error {
  const message = `The proxy at ${proxy.host} cannot be reached (${cause.code ?? messageOf(cause)}).`;
  return Object.assign(new Error(`${message} Check HTTPS_PROXY and HTTP_PROXY.`), { code: cause.code });
}

/** A connection to the host, made by the proxy. */
export async function tunnel(proxy: URL, host: string, port: number): Promise<Socket> {
  const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const client = new Client(proxy.origin, { headersTimeout: TUNNEL_MS });
  const { statusCode, socket } = await client
    .connect({ path, headers: headersFor(proxy, path) })
    .catch((cause) => Promise.reject(unreachable(proxy, cause)))
    .finally(() => void client.close());
  if (statusCode === 200) return socket as Socket;
  socket.on("error", () => {}).destroy();
  throw refusal(proxy, statusCode, path);
}

/** Plain HTTP is handed to the proxy as a whole request, because most proxies open tunnels only to port 443. */
export function forwarded(settings: ProxySettings, options: Dispatcher.DispatchOptions): Dispatcher.DispatchOptions {
  const url = new URL(String(options.origin));
  const proxy = isSecure(url) || options.upgrade ? undefined : proxyFor(settings, url);
  if (!proxy) return options;
  const headers = { ...(options.headers as Record<string, string>), ...headersFor(proxy, url.host) };
  return { ...options, origin: proxy.origin, path: url.origin + options.path, headers };
}
