import type { StepDisplay } from "../../core/thread/events.ts";
import type { View } from "../views.ts";
import type { Ledger, Reply } from "./outbox.ts";
import { render } from "./render.ts";
import type { Board, Item } from "./timeline.ts";

const OWN_REPLY_STEPS = 8;
/** A step that has waited this long is behind a rate limit or an outage. */
const BEHIND_MS = 5000;
/** A shared reply takes no further step beyond this, which leaves room for results still to come. */
const SHARED_CHARS = 1500;

/** What a reply shows: one item, or several steps. */
export function viewOf(reply: Reply, board: Board): View | undefined {
  const views = reply.items.flatMap((key) => board.items.get(key)?.view ?? []);
  if (!reply.steps) return views[0];
  return { kind: "steps", steps: views.flatMap((view) => (view.kind === "steps" ? view.steps : [])) };
}

/** Finds the reply that covers the first item, or makes one. A shared reply also takes the steps behind it. */
export function replyFor(
  [item, ...behind]: [Item, ...Item[]],
  ledger: Ledger,
  board: Board,
  display: StepDisplay,
): Reply {
  const covers = ({ key }: Item): Reply | undefined => ledger.replies.find((reply) => reply.items.includes(key));
  const existing = covers(item);
  if (existing) return existing;
  if (!item.step) return add(ledger, { items: [item.key], pieces: [] });

  const { stretch, number, cycle } = item.step;
  const shared =
    cycle !== undefined || display === "card" || number > OWN_REPLY_STEPS || Date.now() - item.at > BEHIND_MS;
  const latest = ledger.replies.findLast((reply) => reply.steps);
  let reply =
    shared && latest?.steps?.shared && latest.steps.stretch === stretch && fits(latest, item, board) && latest;
  if (!reply) {
    // The streamed text was this step's thought, so its message becomes the step.
    reply = add(ledger, { items: [], pieces: ledger.draft?.pieces ?? [], steps: { stretch, shared } });
    ledger.draft = undefined;
  }
  reply.items.push(item.key);
  for (const next of shared ? behind : []) {
    if (next.step?.stretch !== stretch || covers(next) || !fits(reply, next, board)) break;
    reply.items.push(next.key);
  }
  return reply;
}

/** The replies that may still change. */
export function liveReplies({ replies }: Ledger, board: Board): Reply[] {
  const latest = replies.findLast((reply) => reply.steps);
  const takesSteps = latest?.steps?.shared && board.state.run && latest.steps.stretch === board.stretch.id;
  return replies.filter((reply) => (takesSteps && reply === latest) || mayChange(viewOf(reply, board), board));
}

function mayChange(view: View | undefined, { state, clearedAt }: Board): boolean {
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

function fits(reply: Reply, item: Item, board: Board): boolean {
  if (item.step?.cycle) return true;
  const view = viewOf({ ...reply, items: [...reply.items, item.key] }, board);
  return view !== undefined && render(view).markdown.length <= SHARED_CHARS;
}
