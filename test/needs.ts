import { spawnSync } from "node:child_process";
import { beforeEach } from "vitest";

/**
 * Call inside a `describe` whose tests need a system program. If `probe` cannot be run, they are skipped with the
 * fix, or fail when CI is set.
 */
export function needs(probe: [program: string, ...args: string[]], fix: string) {
  const [program, ...args] = probe;
  if (spawnSync(program, args, { stdio: "ignore" }).status === 0) return;
  const message = `${program} is missing or does not work here. ${fix}`;
  if (!process.env.CI) process.stderr.write(`Skipping some tests: ${message}\n`);
  beforeEach(({ skip }) => {
    if (process.env.CI) throw new Error(message);
    skip(message);
  });
}

export function needsBubblewrap() {
  needs(
    ["bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "--proc", "/proc", "true"],
    "Install bubblewrap 0.8 or later: see docs/sandbox.md.",
  );
}
