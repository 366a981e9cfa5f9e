import type { ToolSpec } from "../../core/messages.ts";
import { signature } from "./signature.ts";

export type Protocol = "native" | "text";

type Fault =
  | { kind: "empty" | "onlyThought" | "noAction" | "cutOff" | "malformed" | "toolsOff" }
  | { kind: "unknownTool"; name: string }
  | { kind: "missingArgument"; tool: ToolSpec; name: string };

/** Thrown while reading a reply that cannot be used. */
export class Mistake extends Error {
  readonly fault: Fault;

  constructor(fault: Fault) {
    super(fault.kind);
    this.fault = fault;
  }
}

/** What went wrong, then what to write instead. `tools` are those that the model may call now. */
export function correctionFor({ fault }: Mistake, protocol: Protocol, tools: ToolSpec[]): string {
  const text = protocol === "text";
  const answer = text ? "write Action: finish[your answer]" : "write your answer as plain text";
  const call = text ? "Write Action: name[input]" : "Call a tool";
  const next = tools.length > 0 ? `${call}, or ${answer}.` : "Write your answer now.";
  switch (fault.kind) {
    case "empty":
      return `Your reply was empty. ${next}`;
    case "onlyThought":
      return `You thought, but neither acted nor answered. ${next}`;
    case "noAction":
      return `Your action names no tool. ${next}`;
    case "cutOff":
      return "Your call ended before its input was complete, so nothing ran. Send it whole, and shorter if it is long.";
    case "malformed":
      return 'The arguments are not valid JSON, so nothing ran. Send the call again, with \\" for a quote in a string.';
    case "toolsOff":
      return `No tool can be used now. From what you already have, ${answer}.`;
    case "unknownTool":
      return `There is no tool "${fault.name}". The tools are: ${tools.map((tool) => tool.name).join(", ")}. ${next}`;
    case "missingArgument": {
      const again = text ? `Write Action: ${signature(fault.tool)} with real values.` : "Call it again with one.";
      return `${fault.tool.name} needs a value for "${fault.name}". ${again}`;
    }
  }
}
