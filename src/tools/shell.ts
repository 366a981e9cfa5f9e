import { z } from "zod";
import type { CommandResult, Sandbox } from "../core/sandbox.ts";
import { defineTool, type Tool } from "../core/tool.ts";

/** Linux refuses an argument of more than 128 KB. */
const MAX_COMMAND_BYTES = 100_000;

// Refinements, so that a command that cannot run is refused before anyone is asked, at no cost to the prompt.
const command = z
  .string()
  .refine((text) => text.trim() !== "", "The command is empty.")
  .refine((text) => !text.includes("\0"), "A command cannot hold a NUL character.")
  .refine((text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES, "The limit is 100 KB. Split the command.");

export function shellTool(sandbox: Sandbox): Tool {
  return defineTool({
    name: "shell",
    description: "Run a bash command. Files persist between calls.",
    schema: z.object({ command, network: z.boolean().optional().describe("Needs the internet") }),
    effect: "once",
    approval: ({ command, network = false }) => ({
      command,
      language: "bash",
      sandboxed: sandbox.isolated,
      network: sandbox.network(network),
    }),
    async run({ command, network = false }, { state, signal }) {
      const result = await sandbox.run(state.id, command, { network, signal });
      const refused = network && sandbox.network(network) === "none" ? ["This sandbox has no network."] : [];
      return { text: [...describe(result), ...refused].join("\n"), failed: result.exitCode !== 0 };
    },
  });
}

function describe({ exitCode, stdout, stderr, limits }: CommandResult): string[] {
  return [
    exitCode === undefined ? "Killed" : `Exit code ${exitCode}`,
    stdout.trimEnd(),
    stderr.trim() && `stderr:\n${stderr.trimEnd()}`,
    ...limits,
  ].filter(Boolean);
}
