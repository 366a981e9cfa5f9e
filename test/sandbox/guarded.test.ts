// Every address here is a listener of the test's own.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { needs } from "../needs.ts";
import { eventually, listen } from "../stand-ins/loopback.ts";
import { startHttpProxy } from "../stand-ins/proxy.ts";
import { GUARDED, needsSandbox, openSandbox } from "./open.ts";

const online = { network: true };

async function site() {
  const seen: string[] = [];
  const server = await listen(({ method, url = "", headers }, body, response) => {
    seen.push(url);
    if (url.startsWith("/to/")) response.writeHead(302, { location: url.slice(4) }).end();
    else if (url === "/endless") response.write("start\n");
    else if (url === "/broken") response.destroy();
    else if (url === "/large") response.end(Buffer.alloc(3_000_000));
    else response.end(`${method} ${headers.host}${url} ${body}\n`);
  });
  onTestFinished(server.close);
  return { ...server, seen };
}

describe.each(GUARDED)("the walls of the %s sandbox", (kind) => {
  needsSandbox(kind);

  it("hide the database and other threads' files", async () => {
    const { run, settings, workspace } = await openSandbox(kind);
    writeFileSync(join(settings.DATA_DIR, "bot.sqlite"), "canary");
    await workspace.write("b", "secret", Buffer.from("canary"));
    const paths = `${settings.DATA_DIR}/{bot.sqlite,workspaces/b/secret} ../../bot.sqlite ../b/secret`;
    for (const network of [false, true]) {
      expect(await run(`cat ${paths}`, { network })).toMatchObject({ exitCode: 1, stdout: "" });
    }
  });

  it("hide the workspace from a download", async () => {
    const { run, write } = await openSandbox(kind);
    await write("secret", "canary");
    expect((await run('cat "$DOWNLOADS/seen"', { download: "ls -A /workspace > seen" })).stdout).toBe("seen\n");
  });

  it("end even a daemon at the time limit", async () => {
    const { run, folder } = await openSandbox(kind, { COMMAND_SECONDS: "2" });
    await run("setsid nohup bash -c 'for i in {1..999}; do echo >> beat; sleep 0.03; done' &>/dev/null & sleep 30");
    const size = () => statSync(join(folder, "beat")).size;
    await eventually("the daemon to end", async () => size() === (await sleep(300).then(size)), 10_000);
  });

  it.runIf(kind === "bubblewrap")("limit memory", async () => {
    const result = await (await openSandbox(kind)).run("dd if=/dev/zero of=/dev/null bs=600M count=1");
    expect(result.stderr).toMatch(/memory/);
  });
});

describe.each(GUARDED)("the network of the %s sandbox", (kind) => {
  needsSandbox(kind);
  needs(["/usr/bin/curl", "--version"], "Install curl.");
  needs(["/usr/bin/python3", "--version"], "Install python3.");

  it("is absent unless asked for, and never the host's", async () => {
    const { url, host, seen } = await site();
    const { run } = await openSandbox(kind, { ALLOW_PRIVATE_HOSTS: host });
    expect((await run(`curl -sS ${url}`)).exitCode).toBe(7);
    expect((await run(`curl -sS --noproxy '*' ${url}`, online)).exitCode).toBe(7);
    expect(seen).toEqual([]);
  });

  it("carries plain requests and tunnels to an allowed host, for curl and Python", async () => {
    const { url, host } = await site();
    const { run } = await openSandbox(kind, { ALLOW_PRIVATE_HOSTS: host });
    const python = `python3 -c "import urllib.request as r; print(r.urlopen('${url}/c').read().decode(), end='')"`;
    const large = `curl -s ${url}/large | wc -c; curl -sp ${url}/large | wc -c`;
    const result = await run(`curl -sS -d x '${url}/a?q=1'; curl -sSp ${url}/b; ${python}; ${large}`, online);
    const stdout = `POST ${host}/a?q=1 x\nGET ${host}/b \nGET ${host}/c \n3000000\n3000000\n`;
    expect(result).toEqual({ exitCode: 0, stdout, stderr: "", limits: [] });
  });

  it("refuses a private host, by address, name, tunnel or redirect, and says how to allow it", async () => {
    const [allowed, hidden] = await Promise.all([site(), site()]);
    const { run } = await openSandbox(kind, { ALLOW_PRIVATE_HOSTS: allowed.host });
    const tries = [hidden.url, hidden.url.replace("127.0.0.1", "localhost"), `-p ${hidden.url}`];
    const commands = [...tries, `-L ${allowed.url}/to/${hidden.url}`].map((one) => `curl -sf ${one} || echo no`);
    const { stdout, limits } = await run(commands.join("\n"), online);
    expect(stdout).toBe("no\n".repeat(4));
    expect(limits[0]).toContain(`add ${hidden.host} to ALLOW_PRIVATE_HOSTS`);
    expect([allowed.seen.length, hidden.seen.length]).toEqual([1, 0]);
  });

  it("goes through the operator's proxy, behind the same guard, and never shows its password", async () => {
    const [allowed, hidden, proxy] = await Promise.all([site(), site(), startHttpProxy("team:canary")]);
    onTestFinished(proxy.close);
    const { run } = await openSandbox(kind, { ALLOW_PRIVATE_HOSTS: allowed.host, ...proxy.env });
    const tries = [allowed, hidden].flatMap(({ url }) => [
      `curl -sf ${url}/a || echo no`,
      `curl -sfp ${url}/b || echo no`,
    ]);
    const { stdout } = await run(`${tries.join("\n")}; env | grep -c canary`, online);
    expect(stdout).toBe(`GET ${allowed.host}/a \nGET ${allowed.host}/b \nno\nno\n0\n`);
    expect(proxy.asked).toEqual([`GET ${allowed.host}`, `CONNECT ${allowed.host}`]);
  });

  it("carries large uploads side by side", async () => {
    const { url, host } = await site();
    const { run } = await openSandbox(kind, { ALLOW_PRIVATE_HOSTS: host });
    const upload = `curl -s $flag --data-binary @/tmp/up ${url} | grep -c '[0-9]$'`;
    const command = `seq 400000 > /tmp/up; for flag in -s -p -HTransfer-Encoding:chunked; do ${upload} & done; wait`;
    expect((await run(command, online)).stdout).toBe("400000\n".repeat(3));
  });

  it("outlasts a server that hangs up and a malformed request, and closes connections with the command", async () => {
    const { url, host, server } = await site();
    const { run } = await openSandbox(kind, { ALLOW_PRIVATE_HOSTS: host });
    const malformed = `curl -s --noproxy '*' -o /dev/null -w '%{http_code}\\n' "$http_proxy"`;
    const hangUp = `curl -s -o /dev/null -w '%{http_code}\\n' ${url}/broken`;
    const linger = `head -1 <(curl -sN ${url}/endless); head -1 <(curl -sNp ${url}/endless)`;
    expect((await run(`${malformed}; ${hangUp}; ${linger}`, online)).stdout).toBe("502\n502\nstart\nstart\n");
    const open = () => new Promise((resolve) => server.getConnections((_, count) => resolve(count)));
    await eventually("the connections to close", async () => (await open()) === 0);
  });
});
