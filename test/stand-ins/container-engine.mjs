// The command line that Docker and Podman share. It refuses any option that it does not know, and a container really
// runs, in bubblewrap, with this machine's /usr as its image. Limits on memory and processes are recorded, not applied.
// The first argument is the folder that holds its state.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { parseArgs } from "node:util";

const [home, command, ...args] = process.argv.slice(2);
const world = JSON.parse(readFileSync(join(home, "world.json"), "utf8"));
const recordOf = (name) => join(home, "containers", name);
const imageOf = (name) => join(home, "images", encodeURIComponent(name));

function refuse(message, code = 125) {
  console.error(message);
  process.exit(code);
}

/** A value must match its option's pattern. `true` stands for an option that takes none. */
function parse(given, patterns) {
  const kinds = Object.entries(patterns).map(([name, pattern]) => [
    name,
    pattern === true ? { type: "boolean" } : { type: "string", multiple: true },
  ]);
  const config = { options: Object.fromEntries(kinds), allowPositionals: true };
  const { tokens } = parseArgs({ ...config, args: given, strict: false, tokens: true });
  const end = tokens.find(({ kind }) => kind === "positional")?.index ?? given.length;
  const { values } = parseArgs({ ...config, args: given.slice(0, end) });
  for (const [name, list] of Object.entries(values)) {
    if (list !== true && !list.every((value) => patterns[name].test(value))) refuse(`invalid argument for --${name}`);
  }
  return [values, given.slice(end)];
}

function bind(row) {
  const fields = [...row.matchAll(/"((?:[^"]|"")*)"|[^,]+/g)].map(
    ([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare,
  );
  const { type, src, dst, ro, ...unknown } = Object.fromEntries(fields.map((field) => [...field.split(/=(.*)/s), ""]));
  if (type !== "bind" || !isAbsolute(src) || Object.keys(unknown).length > 0) refuse(`invalid mount: ${row}`);
  if (!existsSync(src)) refuse(`bind source path does not exist: ${src}`);
  return { src, dst, readOnly: ro !== undefined };
}

function run() {
  const [options, [image, ...rest]] = parse(args, {
    rm: true,
    interactive: true,
    "read-only": true,
    name: /^[a-z\d][\w.-]+$/i,
    user: /^\d+:\d+$/,
    pull: /^never$/,
    label: /^\w+$/,
    "log-driver": /^none$/,
    "stop-timeout": /^\d+$/,
    hostname: /^\w+$/,
    network: /^none$/,
    tmpfs: /^\/\w+:((rw|exec|mode=\d+|size=\d+m),?)+$/,
    workdir: /^\//,
    memory: /^\d+m$/,
    "memory-swap": /^\d+m$/,
    "pids-limit": /^\d+$/,
    "cap-drop": /^ALL$/,
    "security-opt": /^(no-new-privileges|label=disable)$/,
    env: /^\w+=/,
    mount: /./,
    entrypoint: /./,
  });
  const [name] = options.name;
  if (!existsSync(imageOf(image))) refuse(`No such image: ${image}`);
  if (existsSync(recordOf(name))) refuse(`The container name "${name}" is already in use`);
  appendFileSync(join(home, "runs"), `${JSON.stringify(options)}\n`);
  console.error("WARNING: Your kernel does not support swap limit capabilities.");

  const isOwner = options.user[0] === (world.rootless ? "0:0" : `${process.getuid()}:${process.getgid()}`);
  const mounts = options.mount.map(bind).flatMap(({ src, dst, readOnly }) => {
    return world.unshared ? ["--tmpfs", dst] : [readOnly || !isOwner ? "--ro-bind" : "--bind", src, dst];
  });
  // Both engines hand the operator's proxies to a container.
  const variables = ["PATH=/usr/bin:/bin", "https_proxy=http://operator:canary@proxy.test", ...(options.env ?? [])];
  const walls = `--unshare-all --as-pid-1 --ro-bind /usr /usr --ro-bind-try /etc/alternatives /etc/alternatives
    --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --info-fd 3`;
  const launch = [
    ...walls.split(/\s+/),
    ...variables.flatMap((pair) => ["--setenv", ...pair.split(/=(.*)/s, 2)]),
    ...(options.tmpfs ?? []).flatMap((spec) => ["--tmpfs", spec.split(":")[0]]),
    ...mounts,
    ...(options["read-only"] ? ["--remount-ro", "/"] : []),
    ...["--chdir", ...options.workdir, ...options.entrypoint, ...rest],
  ];
  // As with a real engine, killing this client leaves the container running.
  const stdio = ["pipe", "pipe", "pipe", "pipe"];
  const container = spawn("bwrap", launch, { detached: true, env: { PATH: process.env.PATH }, stdio });
  container.stdio[3].once("data", (info) => {
    const pid = Number(/"child-pid": (\d+)/.exec(info)[1]);
    writeFileSync(recordOf(name), JSON.stringify({ pid, labels: options.label }));
  });
  container.stdin.on("error", () => {});
  if (options.interactive) process.stdin.pipe(container.stdin, { end: !world.holdsStdin });
  else container.stdin.end();
  for (const stream of ["stdout", "stderr"]) {
    container[stream].pipe(process[stream].on("error", () => container[stream].destroy()));
  }
  container.on("close", (code) => {
    if (options.rm) rmSync(recordOf(name), { force: true });
    process.exitCode = code ?? 137;
    process.stdin.destroy();
  });
}

const commands = {
  run,
  ps() {
    const [{ all, filter }] = parse(args, { all: true, filter: /^label=\w+$/, format: /^\{\{\.Names\}\}$/ });
    for (const name of readdirSync(join(home, "containers"))) {
      const { pid, labels } = JSON.parse(readFileSync(recordOf(name), "utf8"));
      if ((all || pid) && (!filter || labels.includes(filter[0].slice("label=".length)))) console.log(name);
    }
  },
  rm() {
    const [{ force }, names] = parse(args, { force: true });
    for (const name of names) {
      if (!existsSync(recordOf(name))) refuse(`No such container: ${name}`, 1);
      const { pid } = JSON.parse(readFileSync(recordOf(name), "utf8"));
      if (pid && !force) refuse(`The container ${name} is running`, 1);
      rmSync(recordOf(name));
      if (pid) process.kill(pid, "SIGKILL");
    }
  },
  image() {
    if (args[0] !== "inspect") refuse(`unknown command: ${args[0]}`);
    console.log(existsSync(imageOf(args[1])) ? "[{}]" : "[]");
    if (!existsSync(imageOf(args[1]))) refuse(`No such image: ${args[1]}`, 1);
  },
  pull() {
    const [, [image]] = parse(args, { quiet: true });
    // Podman assumes no registry for a short name.
    if (!image.startsWith("docker.io/")) refuse(`short-name "${image}" did not resolve`);
    writeFileSync(imageOf(image), "");
  },
};

if (world.stopped) refuse("Cannot connect to the Docker daemon. Is the docker daemon running?", 1);
commands[command]();
