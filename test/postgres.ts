// A throwaway PostgreSQL server, in a temporary folder and on a free loopback port.
import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { needs } from "./needs.ts";
import { listen } from "./stand-ins/loopback.ts";

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = "/usr/lib/postgresql";

function program(name: string) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((one, other) => Number(other) - Number(one)) : [];
  return versions.map((version) => join(DEBIAN, version, "bin", name)).find(existsSync) ?? name;
}

export function needsPostgres() {
  needs([program("initdb"), "--version"], "Install the PostgreSQL server: apt-get install postgresql");
}

export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "threadwright-postgres-"));
  const idOfNobody = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  // PostgreSQL will not run as root.
  const user = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (name: string, ...args: string[]) =>
    promisify(execFile)(program(name), ["-D", join(folder, "data"), ...args], { ...user, cwd: folder });

  const free = await listen(() => {});
  free.close();
  const options = `-h 127.0.0.1 -p ${free.host.split(":")[1]} -k '' -c fsync=off -c max_connections=200`;
  const urlOf = (database: string) => `postgres://test@${free.host}/${database}`;
  const start = () => run("pg_ctl", "start", "--wait", "--log", join(folder, "log"), "-o", options);
  const stop = (mode = "fast") => run("pg_ctl", "stop", "--wait", "--mode", mode);
  await run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync");
  await start();

  let databases = 0;
  return {
    /** Gives the URL of a new, empty database. */
    async createDatabase() {
      const [name, client] = [`test${++databases}`, new pg.Client(urlOf("postgres"))];
      await client.connect();
      await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
      return urlOf(name);
    },
    async restart(whileDown?: () => Promise<unknown>) {
      await stop();
      await Promise.resolve(whileDown?.()).finally(start);
    },
    close: () => stop("immediate").finally(() => rmSync(folder, { recursive: true, force: true })),
  };
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;
