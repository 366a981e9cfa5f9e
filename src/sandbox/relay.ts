// Clients cannot use a proxy on a Unix socket, so the bot's own Node relays a port of the sandbox's loopback to it.
import { dirname, resolve } from "node:path";
import { shellWord } from "../core/ports/sandbox.ts";
import { PROXY_PORT } from "./guarded.ts";

const RELAY = `net.createServer({ allowHalfOpen: true }, (client) =>
  stream.pipeline(client, net.connect("/run/proxy"), client, () => {})).listen(${PROXY_PORT}, "127.0.0.1", () => console.log())`;

/** Node 24 reserves more for compiled code than the sandbox's memory limit allows. Older ones warn about this flag. */
const FLAGS = Number.parseInt(process.versions.node, 10) >= 24 ? "--jitless" : "";

/** A Node from conda or Homebrew needs libraries that are outside the system's folders. */
function ownLibraries(): string[] {
  // Otherwise the report looks up the name of every open socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  return sharedObjects.filter((path) => /^\/(?!usr\/|lib(64)?\/).*\.so[.\d]*$/.test(path)).map((path) => resolve(path));
}

let libraries: string[] | undefined;

/** What bubblewrap must mount, and the shell line that starts the relay. */
export function relayTo(socket: string): { mounts: string[]; prelude: string } {
  libraries ??= ownLibraries();
  const folders = [...new Set(libraries.map((path) => dirname(path)))].join(":");
  const binds = [[socket, "/run/proxy"], [process.execPath, "/run/node"], ...libraries.map((path) => [path, path])];
  return {
    mounts: binds.flatMap((bind) => ["--ro-bind", ...bind]),
    // The command's environment is not for the relay: Node 22 would print a warning about its proxy settings.
    prelude: `read < <(env -i LD_LIBRARY_PATH=${shellWord(folders)} /run/node ${FLAGS} -e ${shellWord(RELAY)} </dev/null)`,
  };
}
