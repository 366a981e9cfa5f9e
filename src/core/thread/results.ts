// The results that code gives to calls that did not run, or did not finish.
import type { Call } from "../messages.ts";
import type { EventOf, ResultStatus } from "./events.ts";
import type { OpenCall } from "./state.ts";

export function failure(call: Call, status: ResultStatus, message: string): EventOf<"result"> {
  return { type: "result", callId: call.id, status, text: `Error from ${call.name}: ${message}`, display: message };
}

/** The result of a call that a stop or a crash cut short. */
export function interrupted({ call, started }: OpenCall): EventOf<"result"> {
  return started ? unknown(call, "the bot restarted") : failure(call, "stopped", "the run was stopped first.");
}

/**
 * A call that must never repeat may have taken effect once it has started, so a stop leaves its outcome unknown.
 * Every result is folded through here, so no mode can take such a call for one that is still to be made.
 */
export function unknownIfStarted({ call, started }: OpenCall, result: EventOf<"result">): EventOf<"result"> {
  return started && result.status === "stopped" ? unknown(call, "the run was stopped") : result;
}

function unknown(call: Call, cause: string): EventOf<"result"> {
  return failure(call, "unknown", `${cause} while this ran, so its outcome is unknown. It was not run again.`);
}

/** Two calls have the same key when they name the same tool with the same arguments. */
export function callKey({ name, args }: Call): string {
  return `${name} ${JSON.stringify(Object.entries(args).sort())}`;
}
