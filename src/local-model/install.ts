import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { UserError } from "../core/errors.ts";
import { operatorEnvironment, proxyEnvironment, type Settings } from "../settings/index.ts";
import { agrees, type Consent, say } from "./terminal.ts";

const INSTALL_BY_HAND = "Install it from https://ollama.com/download, or set MODEL and a provider's key in .env.";

function condaPrefix(): string {
  return join(homedir(), ".threadwright", "ollama");
}

function findProgram(name: string, otherFolders: string[] = []): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const folders = [...(operatorEnvironment().PATH ?? "").split(delimiter), ...otherFolders].filter(Boolean);
  return folders.map((folder) => join(folder, file)).find(existsSync);
}

/** Also looks where conda and winget put it, which is not on this process's PATH. */
export function findOllama(): string | undefined {
  return findProgram("ollama", [
    join(condaPrefix(), "bin"),
    join(condaPrefix(), "Library", "bin"),
    join(homedir(), "AppData", "Local", "Programs", "Ollama"),
  ]);
}

function installCommand(): [string, ...string[]] | undefined {
  if (findProgram("brew")) return ["brew", "install", "ollama"];
  if (findProgram("winget")) return ["winget", "install", "--exact", "--id", "Ollama.Ollama"];
  const conda = ["micromamba", "mamba", "conda"].find((name) => findProgram(name));
  if (conda) {
    // Left to itself, conda may choose the CUDA build, which is gigabytes larger.
    const build = process.platform === "darwin" || findProgram("nvidia-smi") ? "ollama" : "ollama=*=cpu*";
    return [conda, "create", "-y", "-p", condaPrefix(), "--override-channels", "-c", "conda-forge", build];
  }
  if (process.platform === "win32" || !findProgram("curl")) return undefined;
  return ["sh", "-c", "curl -fsSL https://ollama.com/install.sh | sh"];
}

/** Returns the path of the program that it installed. */
export async function installOllama(settings: Settings, consent: Consent): Promise<string> {
  const command = installCommand();
  const missing = new UserError(`Ollama, which runs the local model, is not installed.\n${INSTALL_BY_HAND}`);
  if (!command || consent === "never") throw missing;
  const shown = command.map((word) => (/[\s*]/.test(word) ? `"${word}"` : word)).join(" ");
  say(`Ollama, which runs the local model, is not installed. This command installs it:\n  ${shown}`);
  if (!(await agrees(consent, "Run it?"))) throw missing;

  const [program, ...words] = command;
  const env = { ...operatorEnvironment(), ...proxyEnvironment(settings) };
  const { status } = spawnSync(program, words, { env, stdio: ["inherit", 2, 2] });
  const installed = status === 0 && findOllama();
  if (!installed) throw new UserError(`Installing Ollama with ${program} failed.\n${INSTALL_BY_HAND}`);
  return installed;
}
