import { lookup as lookUpDns } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { UserError } from "../core/errors.ts";

export type Lookup = (host: string) => Promise<{ address: string }[]>;

export interface Guard {
  /** The checked IP address. Connect to it, not to the name, which could resolve differently a second time. */
  resolve(host: string, port: number): Promise<string>;
}

export class UnknownHost extends UserError {}

/** Azure's platform services answer at an address in a public range. */
const AZURE_PLATFORM = "168.63.129.16";

/** False for loopback, private, link-local, metadata and reserved addresses, and for anything that is no address. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address) || !ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.range() !== "unicast" || parsed.toString() === AZURE_PLATFORM) return false;
  // ipaddr.js calls unassigned IPv6 space unicast, `::7f00:1` included.
  return parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3"));
}

/** One spelling for each host, as in a URL: lower case, dotted decimal, IPv6 in brackets. */
function spell(host: string): string | undefined {
  return URL.parse(`http://${isIP(host) === 6 ? `[${host}]` : host}`)?.hostname.replace(/\.$/, "");
}

/** Reads `host`, `host:port` or a whole URL, which stands for its host and port. */
function readEntry(entry: string): string {
  const [, scheme, rest = ""] = /^(?:(https?):\/\/)?([^/]*)/i.exec(entry) ?? [];
  const written = isIP(rest) ? undefined : /:(\d+)$/.exec(rest)?.[1];
  const port = written ?? (scheme && (scheme.toLowerCase() === "https" ? 443 : 80));
  const host = spell(rest);
  if (!host || /[*@]/.test(rest) || /^[^/]+\/\d+$/.test(entry)) {
    throw new UserError(`ALLOW_PRIVATE_HOSTS holds "${entry}". Write each as host or host:port, without ranges.`);
  }
  return port ? `${host}:${Number(port)}` : host;
}

/** A name server that does not answer is no sign that the name is wrong. */
function noAddresses(host: string, { code }: NodeJS.ErrnoException): [] {
  if (code === "EAI_AGAIN") throw new UnknownHost(`No name server answered for ${host}. It may work later.`);
  return [];
}

/** Lets through hosts whose every address is public, and those in the list. */
export function createGuard(
  allowPrivateHosts: string[],
  lookup: Lookup = (host) => lookUpDns(host, { all: true }),
): Guard {
  const allowed = new Set(allowPrivateHosts.map(readEntry));
  return {
    async resolve(written, port) {
      const host = spell(written);
      if (!host) throw new UserError(`"${written}" is not a host name.`);
      const bare = host.replace(/^\[|\]$/g, "");
      const found = isIP(bare) ? [{ address: bare }] : await lookup(host).catch((error) => noAddresses(host, error));
      const addresses = found.map(({ address }) => address);
      // Many machines have no IPv6 route, and many local servers listen on IPv4 only.
      const chosen = addresses.find((address) => isIP(address) === 4) ?? addresses[0];
      if (!chosen) throw new UnknownHost(`The host ${host} was not found.`);
      if (allowed.has(host) || allowed.has(`${host}:${port}`) || addresses.every(isPublicAddress)) return chosen;
      throw new UserError(`${host} is a private address. To allow it, add ${host}:${port} to ALLOW_PRIVATE_HOSTS.`);
    },
  };
}
