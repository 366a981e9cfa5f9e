// A small model answers a question about the team from thin air, or from the web. So code looks in the chat for it first.
import type { Call } from "../../core/messages.ts";
import { isOn, isOnSmallModel, type Rules } from "../../core/ports/services.ts";
import { record, type Step } from "../../core/ports/step.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { asksForRecap, asksWhatTeamKnows, chatLinkIn, topicOf } from "../../documents/team-words.ts";

const PERIOD =
  /\bsince ([^?.,!#]{3,30})|\b(today|yesterday|th(?:is|e (?:last|past)) (?:\d+ )?(?:morning|hours?|days?|weeks?|month)|last week)\b/i;

export function teamStep(state: RunningState, rules: Rules): Step | undefined {
  if (state.run.log.length > 0 || !isOnSmallModel(rules, state)) return undefined;
  // A request that comes with a file is about that file.
  if (state.unfetched.length > 0) return undefined;
  const calls = wantedBy(state.run.task, state.transcript.length > 1)
    .filter(({ name }) => isOn(rules, state, name))
    .map((call, at) => ({ ...call, id: `team_${state.seq}_${at}` }));
  return calls.length > 0 ? record({ type: "calls", text: "", calls }) : undefined;
}

function wantedBy(task: string, hasContext: boolean): Pick<Call, "name" | "args">[] {
  const link = chatLinkIn(task);
  if (link) return [{ name: "read_chat", args: { link } }];
  if (asksForRecap(task)) {
    const [, from, period = from] = PERIOD.exec(task) ?? [];
    const channel = /#[\p{L}\p{N}_-]+/u.exec(task)?.[0];
    return [{ name: "read_chat", args: { ...(channel && { channel }), ...(period && { since: period.trim() }) } }];
  }
  if (!asksWhatTeamKnows(task)) return [];
  const query = topicOf(task.slice(0, 500).replace(/#\S+/g, "")).join(" ");
  // "So what did we decide?" is about the thread that it is asked in, or else about the channel's latest talk.
  if (!query) return hasContext ? [] : [{ name: "read_chat", args: {} }];
  return ["search_library", "search_chat"].map((name) => ({ name, args: { query } }));
}
