import { z } from "zod";
import { type CommandResult, type Sandbox, shellWord } from "../core/ports/sandbox.ts";
import { defineTool, type Tool, type ToolResult } from "../core/ports/tool.ts";

/** Linux refuses an argument of more than 128 KB. */
const MAX_BYTES = 100_000;

// Refinements, so that what cannot run is refused before anyone is asked, at no cost to the prompt.
export const program = z
  .string()
  .refine((text) => text.trim() !== "", "It is empty.")
  .refine((text) => !text.includes("\0"), "It cannot hold a NUL character.")
  .refine((text) => Buffer.byteLength(shellWord(text)) <= MAX_BYTES, "The limit is 100 KB. Split it up.");

export const wantsNetwork = z.boolean().optional().describe("Needs the internet");

const OFFLINE = /could not resolve|name resolution|unable to resolve|network is unreachable|EAI_AGAIN/i;

export function shellTool(sandbox: Sandbox): Tool {
  return defineTool({
    name: "shell",
    description: "Run a bash command. Files persist between calls.",
    schema: z.object({ command: program, network: wantsNetwork }),
    effect: "once",
    approval: ({ command, network = false }) => ({
      command,
      language: "bash",
      sandboxed: sandbox.isolated,
      network: sandbox.network(network),
    }),
    async run({ command, network = false }, { state, signal }) {
      return report(await sandbox.run(state.id, command, { network, signal }), sandbox.network(network) === "none");
    },
  });
}

export function report({ exitCode, stdout, stderr, limits }: CommandResult, offline = false): ToolResult {
  const lines = [
    exitCode === undefined ? "Killed" : `Exit code ${exitCode}`,
    stdout.trimEnd(),
    stderr.trim() && `stderr:\n${stderr.trimEnd()}`,
    ...limits,
    offline && OFFLINE.test(stderr) && "This ran with no network. For the internet, set network to true.",
  ];
  return { text: lines.filter(Boolean).join("\n"), output: stdout.trim(), failed: exitCode !== 0 };
}
