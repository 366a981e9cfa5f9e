import { statSync } from "node:fs";
import { messageOf, UserError } from "../core/errors.ts";
import type { Sandbox } from "../core/ports/sandbox.ts";
import type { Settings } from "../settings/index.ts";
import { bubblewrapProblem, bubblewrapSandbox } from "./bubblewrap.ts";
import { hostSandbox } from "./host.ts";

export interface SandboxChoice {
  sandbox?: Sandbox;
  /** How to get a sandbox, when `auto` found none. */
  advice?: string;
}

interface ChoiceOptions {
  /** Hears of anything that will take a while. */
  tell?(note: string): void;
  bwrap?: string;
}

/** Fails closed: commands run on the host only when SANDBOX says so. */
export async function chooseSandbox(
  settings: Settings,
  { tell = () => {}, bwrap = "bwrap" }: ChoiceOptions = {},
): Promise<SandboxChoice> {
  if (settings.SANDBOX === "off") return {};
  if (settings.SANDBOX === "host") {
    checkHost(settings);
    return { sandbox: hostSandbox(settings) };
  }
  if (settings.SANDBOX === "e2b") return chooseE2b(settings);
  const chooseContainer = async (): Promise<SandboxChoice> => ({
    sandbox: await (await import("./container/index.ts")).containerSandbox(settings, tell),
  });
  if (settings.SANDBOX === "container") {
    return chooseContainer().catch((error) =>
      Promise.reject(new UserError(`SANDBOX is container, but no container can run. ${messageOf(error)}`)),
    );
  }
  const problem = await bubblewrapProblem(bwrap);
  if (!problem) return { sandbox: bubblewrapSandbox(settings, bwrap) };
  if (settings.SANDBOX === "bubblewrap") throw new UserError(`SANDBOX is bubblewrap, but ${problem}`);
  if (settings.E2B_API_KEY) return chooseE2b(settings);
  const host = process.platform === "win32" ? "" : ", or SANDBOX=host to run approved commands unsandboxed";
  return chooseContainer().catch((error) => ({
    advice: `The shell tool is off: ${problem} ${messageOf(error)} Or set E2B_API_KEY${host}.`,
  }));
}

async function chooseE2b(settings: Settings): Promise<SandboxChoice> {
  if (!settings.E2B_API_KEY) throw new UserError("SANDBOX is e2b, but E2B_API_KEY is not set. Get one at e2b.dev.");
  const { e2bSandbox } = await import("./e2b.ts");
  return { sandbox: e2bSandbox(settings) };
}

function checkHost({ SHELL_DIR }: Settings): void {
  if (process.platform === "win32") throw new UserError("SANDBOX=host needs Linux or macOS. Use WSL, or SANDBOX=off.");
  if (SHELL_DIR && !statSync(SHELL_DIR, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`SHELL_DIR (${SHELL_DIR}) is not a folder. Create it, or unset SHELL_DIR.`);
  }
}
