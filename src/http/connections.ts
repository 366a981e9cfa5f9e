// Where a connection goes: straight to its host or through the proxy, and by name or to the address that a guard checked.
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { Agent, buildConnector, type Dispatcher } from "undici";
import { UserError } from "../core/errors.ts";
import { type Guard, UnknownHost } from "./guard.ts";
import { forwarded, hostOf, isSecure, type ProxySettings, portOf, proxyFor, tunnel, unreachable } from "./proxy.ts";

const connector = buildConnector({});
const REMOTE_DNS = "If the proxy keeps private addresses out of reach, set PROXY_DNS=remote to let it look up names.";

/**
 * Asks the guard, and gives the address that the connection must use. It gives none where the proxy may look the name up
 * again: when the operator trusts it to, or when the caller checks a certificate, which a private host would not have.
 */
export async function checkedAddress(
  settings: ProxySettings,
  url: URL,
  guard: Guard | undefined,
  checksCertificate: boolean,
): Promise<string | undefined> {
  const checking = guard?.resolve(url.hostname, portOf(url));
  if (!checking || !proxyFor(settings, url)) return checking;
  const trusted = settings.PROXY_DNS === "remote";
  const address = await checking.catch((error: Error) => {
    if (!(error instanceof UnknownHost)) throw error;
    if (!trusted) throw new UserError(`${error.message} ${REMOTE_DNS}`);
    return undefined;
  });
  return trusted || checksCertificate || isIP(hostOf(url)) ? undefined : address;
}

/** A bare connection to the URL's host, or to `address` in its place. */
export async function openSocket(settings: ProxySettings, url: URL, address?: string): Promise<Socket> {
  const [proxy, host, port] = [proxyFor(settings, url), address ?? hostOf(url), portOf(url)];
  if (proxy) {
    return tunnel(proxy, host, port).catch((error: Error) => {
      // Some proxies refuse a bare address although they would allow its name.
      throw address && error.message.includes("HTTP 403") ? new Error(`${error.message} ${REMOTE_DNS}`) : error;
    });
  }
  const socket = connect({ host, port });
  await once(socket, "connect");
  return socket;
}

/** With an `address`, every connection goes there. TLS still verifies the name. */
export function createDispatcher(settings: ProxySettings, address?: string): Dispatcher {
  const proxies = [settings.HTTP_PROXY, settings.HTTPS_PROXY].flatMap((proxy) => (proxy ? new URL(proxy) : []));
  // An interceptor would do the same, but undici joins a reply's cookies into one on their way back through it.
  class ForwardingAgent extends Agent {
    override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
      return super.dispatch(forwarded(settings, options), handler);
    }
  }
  return new (settings.HTTP_PROXY && !address ? ForwardingAgent : Agent)({
    keepAliveTimeout: 30_000,
    connect(options, done) {
      const url = new URL(`${options.protocol}//${options.host}`);
      const proxy = proxies.find(({ origin }) => origin === url.origin);
      if (proxy && !address) {
        connector(options, (error, socket) => (error ? done(unreachable(proxy, error), null) : done(null, socket)));
      } else if (proxyFor(settings, url)) {
        openSocket(settings, url, address)
          .then((httpSocket) => (isSecure(url) ? connector({ ...options, httpSocket }, done) : done(null, httpSocket)))
          .catch((error: Error) => done(error, null));
      } else connector({ ...options, hostname: address ?? options.hostname }, done);
    },
  });
}
