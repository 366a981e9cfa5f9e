// Finds an engine that works, clears up after earlier runs, and fetches the image.
import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, UserError } from "../../core/errors.ts";
import type { Sandbox } from "../../core/ports/sandbox.ts";
import { proxyEnvironment, type Settings } from "../../settings/index.ts";
import { codeOf } from "../folders.ts";
import { guardedSandbox } from "../guarded.ts";
import { ask, type Engine, isLeftover, LABEL, newName } from "./engine.ts";
import { runInContainer } from "./run.ts";

const PULL_SECONDS = 900;
const TRIAL_SECONDS = 60;

/** Throws a UserError that says why no container can run, and how to fix it. */
export async function containerSandbox(settings: Settings, tell: (note: string) => void): Promise<Sandbox> {
  const program = await findProgram(settings);
  await fetchImage(program, settings, tell);
  // The system's temporary folder may not be shared with the engine's virtual machine.
  const scratch = resolve(settings.DATA_DIR, "scratch");
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const remove = (name: string): Promise<void> => rm(join(scratch, name), { recursive: true, force: true });
  await Promise.allSettled((await readdir(scratch)).filter(isLeftover).map(remove));

  async function inScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
    const name = newName();
    await mkdir(join(scratch, name), 0o700);
    return use(join(scratch, name)).finally(() => remove(name));
  }

  const engine = await inScratchFolder((folder) => tryEngine(program, settings.CONTAINER_IMAGE, folder));
  return guardedSandbox(settings, {
    run: (command, confinement) => runInContainer(engine, command, confinement),
    inScratchFolder,
  });
}

/** Gives the first engine that answers, after removing the containers of bots that have died. */
async function findProgram({ CONTAINER_ENGINE }: Settings): Promise<string> {
  const problems: string[] = [];
  for (const program of CONTAINER_ENGINE ? [CONTAINER_ENGINE] : ["docker", "podman"]) {
    try {
      const names = await ask(program, ["ps", "--all", "--filter", `label=${LABEL}`, "--format", "{{.Names}}"]);
      const leftovers = names.split(/\s+/).filter(isLeftover);
      // Another process may be removing them too, and one that stays does no harm.
      if (leftovers.length > 0) await ask(program, ["rm", "--force", ...leftovers]).catch(() => {});
      return program;
    } catch (error) {
      if (codeOf(error) === "ENOENT") continue;
      problems.push(`${program} does not answer (${messageOf(error)}). Start it, and check that your user may use it.`);
    }
  }
  const missing = CONTAINER_ENGINE
    ? `${CONTAINER_ENGINE} was not found. Install it, or unset CONTAINER_ENGINE.`
    : "Docker and Podman were not found. Install either one.";
  throw new UserError(problems.join(" ") || missing);
}

async function fetchImage(program: string, settings: Settings, tell: (note: string) => void): Promise<void> {
  const image = settings.CONTAINER_IMAGE;
  if (await ask(program, ["image", "inspect", image]).catch(() => undefined)) return;
  tell(`Downloading ${image} with ${program}, for the sandbox. This happens once.`);
  await ask(program, ["pull", "--quiet", image], PULL_SECONDS, proxyEnvironment(settings)).catch((error) => {
    throw new UserError(
      `${program} could not download ${image} (${messageOf(error)}). Check the network and CONTAINER_IMAGE.`,
    );
  });
}

/** Has a container write a file. Under a rootless engine, it is the container's root that is the bot's user outside. */
async function tryEngine(program: string, image: string, folder: string): Promise<Engine> {
  const trial = { folder, env: {}, seconds: TRIAL_SECONDS, signal: new AbortController().signal };
  let problem = "";
  for (const user of new Set([`${process.getuid?.() ?? 1000}:${process.getgid?.() ?? 1000}`, "0:0"])) {
    const engine = { program, image, user };
    problem = await runInContainer(engine, ": > trial", trial).then(
      ({ stderr, limits }) => `A container's file did not arrive (${stderr.trim() || limits.join(" ") || "no error"}).`,
      messageOf,
    );
    if (existsSync(join(folder, "trial"))) return engine;
  }
  throw new UserError(`${problem} ${program} must be able to share DATA_DIR, and ${image} needs bash and python3.`);
}
