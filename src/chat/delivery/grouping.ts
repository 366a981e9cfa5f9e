import type { StepDisplay } from "../../core/thread/events.ts";
import type { View } from "../views.ts";
import type { Ledger, Reply } from "./outbox.ts";
import { render } from "./render.ts";
import type { Item, Timeline } from "./timeline.ts";

const OWN_REPLY_STEPS = 8;
/** A step that has waited this long is behind a rate limit or an outage. */
const BEHIND_MS = 5000;
/** A shared reply takes no further step beyond this, which leaves room for results still to come. */
const SHARED_CHARS = 1500;

/** What a reply shows: one item, or several steps. */
export function viewOf(reply: Reply, timeline: Timeline): View | undefined {
  const views = reply.items.flatMap((key) => timeline.items.get(key)?.view ?? []);
  if (!reply.steps) return views[0];
  const groups = views.filter((view) => view.kind === "steps");
  return {
    kind: "steps",
    steps: groups.flatMap(({ steps }) => steps),
    stops: groups.find(({ stops }) => stops)?.stops,
  };
}

/** Finds the reply that covers the first item, or makes one. A shared reply also takes the steps behind it. */
export function replyFor(
  [item, ...behind]: [Item, ...Item[]],
  ledger: Ledger,
  timeline: Timeline,
  display: StepDisplay,
): Reply {
  const covers = ({ key }: Item): Reply | undefined => ledger.replies.find((reply) => reply.items.includes(key));
  const existing = covers(item);
  if (existing) return existing;
  if (!item.step) return add(ledger, { items: [item.key], pieces: [] });

  const { group, number, cycle } = item.step;
  const shared =
    cycle !== undefined || display === "card" || number > OWN_REPLY_STEPS || Date.now() - item.at > BEHIND_MS;
  const latest = ledger.replies.findLast((reply) => reply.steps);
  let reply =
    shared && latest?.steps?.shared && latest.steps.stretch === group && fits(latest, item, timeline) && latest;
  if (!reply) {
    // The streamed text was this step's thought, so its message becomes the step.
    reply = add(ledger, { items: [], pieces: ledger.draft?.pieces ?? [], steps: { stretch: group, shared } });
    ledger.draft = undefined;
  }
  reply.items.push(item.key);
  for (const next of shared ? behind : []) {
    if (next.step?.group !== group || covers(next) || !fits(reply, next, timeline)) break;
    reply.items.push(next.key);
  }
  return reply;
}

/** The replies that may still change. */
export function liveReplies({ replies }: Ledger, timeline: Timeline): Reply[] {
  const latest = replies.findLast((reply) => reply.steps);
  const takesSteps = latest?.steps?.shared && timeline.state.run && latest.steps.stretch === timeline.group.id;
  return replies.filter((reply) => (takesSteps && reply === latest) || mayChange(viewOf(reply, timeline), timeline));
}

function mayChange(view: View | undefined, { state, clearedAt }: Timeline): boolean {
  if (view && (("stops" in view && view.stops) || ("offers" in view && view.offers))) return true;
  if (view?.kind === "approval") return state.run?.open.some(({ call }) => call.id === view.callId) ?? false;
  if (view?.kind === "panel" && view.lasts === "thread") return view.id > clearedAt;
  if (view?.kind === "panel") return [state.run, state.paused?.run].some((run) => run && run.id === view.lasts);
  if (view?.kind === "notice") return view.resumes !== undefined && view.resumes === state.paused?.run.id;
  return view?.kind === "steps" && view.steps.some(({ actions }) => actions.some(({ result }) => !result));
}

function add(ledger: Ledger, reply: Reply): Reply {
  ledger.replies.push(reply);
  return reply;
}

function fits(reply: Reply, item: Item, timeline: Timeline): boolean {
  if (item.step?.cycle) return true;
  const view = viewOf({ ...reply, items: [...reply.items, item.key] }, timeline);
  return view !== undefined && render(view).markdown.length <= SHARED_CHARS;
}
