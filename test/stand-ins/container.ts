import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { shellWord } from "../../src/core/ports/sandbox.ts";

const SCRIPT = fileURLToPath(new URL("./container-engine.mjs", import.meta.url));

type World = Partial<Record<"stopped" | "rootless" | "unshared" | "holdsStdin", boolean>>;

/** Installs the stand-in for Docker and Podman in an empty folder, under the given name. */
export function installEngine(home: string, name = "docker") {
  const program = join(home, name);
  const words = [process.execPath, SCRIPT, home].map(shellWord).join(" ");
  writeFileSync(program, `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 });
  for (const folder of ["containers", "images"]) mkdirSync(join(home, folder));
  const become = (world: World) => writeFileSync(join(home, "world.json"), JSON.stringify(world));
  become({});
  return {
    env: { CONTAINER_ENGINE: program },
    become,
    containers: () => readdirSync(join(home, "containers")),
    addStopped: (container: string, ...labels: string[]) =>
      writeFileSync(join(home, "containers", container), JSON.stringify({ labels })),
    lastOptions: () => JSON.parse(readFileSync(join(home, "runs"), "utf8").trim().split("\n").at(-1) ?? ""),
  };
}
