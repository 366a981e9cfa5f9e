import { stripVTControlCharacters } from "node:util";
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

// biome-ignore lint/suspicious/noControlCharactersInRegex: It matches a terminal's code.
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;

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

/** Output as a terminal would leave it: without colours, and with only the last state of a line that was redrawn. */
function asShown(output: string): { text: string; redrawn: boolean } {
  let redrawn = false;
  // Some programs go back to the first column with a code rather than a carriage return.
  const plain = stripVTControlCharacters(output.replace(TO_FIRST_COLUMN, "\r"));
  const lines = plain.split("\n").map((line) => {
    const states = line.split("\r");
    const visible = states.filter((state) => state.trim());
    redrawn ||= visible.length > 1;
    const kept: string[] = [];
    for (const character of visible.at(-1) ?? states[0] ?? "") {
      if (character === "\b") kept.pop();
      else if (character !== "\x07" && character !== "\x1b") kept.push(character);
    }
    return kept.join("");
  });
  return { text: lines.join("\n"), redrawn };
}

export function report({ exitCode, limits, ...printed }: CommandResult, offline = false): ToolResult {
  const [{ text: stdout, redrawn }, { text: stderr }] = [asShown(printed.stdout), asShown(printed.stderr)];
  const lines = [
    exitCode === undefined ? "Killed" : `Exit code ${exitCode}`,
    stdout.trimEnd(),
    stderr.trim() && `stderr:\n${stderr.trimEnd()}`,
    // The lines of a file from an old Mac program look just like a progress bar.
    redrawn && "Text that carriage returns overwrote is left out. To see it, turn them into newlines.",
    ...limits,
    offline && OFFLINE.test(stderr) && "This ran with no network. For the internet, set network to true.",
  ];
  return { text: lines.filter(Boolean).join("\n"), output: stdout.trim(), failed: exitCode !== 0 };
}
