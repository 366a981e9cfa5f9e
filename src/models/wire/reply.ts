import { jsonrepair } from "jsonrepair";
import { type Call, isRecord, type ModelReply } from "../../core/messages.ts";
import type { Output } from "../adapter.ts";

/** True when the JSON stops inside a string or where a value should be, which a repair would have to invent. */
function endsMidValue(json: string): boolean {
  let quote: string | undefined;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === "\\") at++;
    else if (character === quote) quote = undefined;
    else if (!quote && (character === '"' || character === "'")) quote = character;
  }
  return quote !== undefined || !/["'}\]`]$/.test(json);
}

function parse(json: string, mayRepair: boolean): unknown {
  try {
    return JSON.parse(json);
  } catch {
    if (!mayRepair || endsMidValue(json)) return undefined;
  }
  try {
    const repaired = jsonrepair(json);
    // The repair gives null to a key that has no value, and that would be an invented argument.
    return repaired.split("null").length > json.split(/null|None/).length ? undefined : JSON.parse(repaired);
  } catch {
    return undefined;
  }
}

function argumentsOf(json: string, cutOff: boolean): Call["args"] | undefined {
  if (json === "" || json === "null") return cutOff ? undefined : {};
  const parsed = parse(json, !cutOff);
  // Some servers encode the arguments twice.
  const value = typeof parsed === "string" ? parse(parsed, false) : parsed;
  return isRecord(value) ? value : undefined;
}

/** One unreadable call voids the whole reply, so that nothing runs on half of a plan. */
export function replyOf(output: Output, model: string): Omit<ModelReply, "usage"> {
  const cutOff = output.end === "length";
  const reply = {
    text: output.text,
    ...(output.reasoning && { reasoning: output.reasoning }),
    ...(cutOff && { cutOff }),
  };
  if (output.problem) return { ...reply, calls: [], problem: output.problem };

  const calls: Call[] = [];
  for (const { id, name, json } of output.calls) {
    const args = argumentsOf(json.trim(), cutOff);
    if (args) {
      calls.push({ id, name, args });
      continue;
    }
    const correction = cutOff
      ? `Your call to ${name} was cut off at the output limit, so nothing ran. Call it again with shorter arguments.`
      : `The arguments of your call to ${name} were not one complete JSON object, so nothing ran. Call it again.`;
    return { ...reply, calls: [], problem: { correction }, raw: `${output.text}\n${name}(${json})`.trim() };
  }
  return { ...reply, calls, ...(output.opaque !== undefined && { opaque: { model, data: output.opaque } }) };
}
