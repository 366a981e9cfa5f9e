// The command line of Docker or Podman. Only what both understand alike is used.
import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { operatorEnvironment, settingsSchema, type Variables } from "../../settings/index.ts";
import { codeOf } from "../folders.ts";
import { CAPS, type Confinement } from "../guarded.ts";
import { AGENT } from "./agent.ts";

export interface Engine {
  program: string;
  image: string;
  /** The `uid:gid` inside a container whose files belong to the bot's user outside it. */
  user: string;
}

export const LABEL = "threadwright";

const WALLS = [
  // Podman's `rm --force` would otherwise wait ten seconds.
  `--rm --interactive --pull never --label ${LABEL} --log-driver none --stop-timeout 0 --hostname sandbox`,
  `--network none --read-only --tmpfs /tmp:rw,exec,mode=1777,size=${CAPS.tmpMb}m --workdir /workspace`,
  `--memory ${CAPS.memoryMb}m --memory-swap ${CAPS.memoryMb}m --pids-limit ${CAPS.processes}`,
  // SELinux would refuse the workspace, and a folder that is shared with a virtual machine cannot be relabelled.
  "--cap-drop ALL --security-opt no-new-privileges --security-opt label=disable",
  // Both engines pass on the operator's proxies, passwords included, unless these are set.
  ...["http", "https", "ftp", "all", "no"].map((kind) => `--env ${kind}_proxy= --env ${kind.toUpperCase()}_PROXY=`),
].flatMap((line) => line.split(" "));

/** The engine needs the operator's own variables, such as DOCKER_HOST, but none of the bot's. */
function engineEnvironment(): Variables {
  return Object.fromEntries(Object.entries(operatorEnvironment()).filter(([name]) => !(name in settingsSchema.shape)));
}

/** Runs one of the engine's own commands, and gives its output. A failure has the engine's words. */
export function ask(program: string, args: string[], seconds = 20, more: Variables = {}): Promise<string> {
  const options = { env: { ...engineEnvironment(), ...more }, timeout: seconds * 1000, windowsHide: true };
  return new Promise((resolve, reject) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const words = error.killed ? `no answer in ${seconds} s` : stderr.trim().slice(-500) || error.message;
      reject(Object.assign(new Error(words), { code: error.code }));
    });
  });
}

/** A name for a container or a folder, which shows the process that it belongs to. */
export function newName(): string {
  return `${LABEL}-${process.pid}-${randomUUID().slice(0, 8)}`;
}

export function isLeftover(name: string): boolean {
  const owner = new RegExp(`^${LABEL}-([1-9]\\d*)-`).exec(name)?.[1];
  try {
    if (owner) process.kill(Number(owner), 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** The option's value is a row of CSV, so a path with a comma is quoted. */
function mount(source: string, ...rest: string[]): string[] {
  const field = /[",]/.test(source) ? `"src=${source.replaceAll('"', '""')}"` : `src=${source}`;
  return ["--mount", ["type=bind", field, ...rest].join(",")];
}

export function startContainer(
  { program, image, user }: Engine,
  name: string,
  { folder, downloads }: Confinement,
): ChildProcessWithoutNullStreams {
  const mounts = [...mount(folder, "dst=/workspace"), ...(downloads ? mount(downloads, "dst=/downloads", "ro") : [])];
  // With -I, Python imports nothing from the workspace.
  const agent = ["--entrypoint", "python3", image, "-I", "-c", AGENT];
  // A process group of its own keeps Ctrl+C from cutting the command short. On Windows that would open a console.
  const options = { env: engineEnvironment(), detached: process.platform !== "win32", windowsHide: true };
  return spawn(program, ["run", "--name", name, "--user", user, ...WALLS, ...mounts, ...agent], options);
}
