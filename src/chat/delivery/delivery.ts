import type { Rules } from "../../core/ports/services.ts";
import type { Hint, Journal, Log, Records } from "../../core/ports/store.ts";
import type { Workspace } from "../../core/ports/workspace.ts";
import type { StepDisplay } from "../../core/thread/events.ts";
import { FoldCache } from "../../core/thread/fold-cache.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { awaitsDecision, awaitsReply, isBusy, type ThreadState } from "../../core/thread/state.ts";
import type { MakeDocument } from "../../reports/index.ts";
import {
  type Destination,
  isFailure,
  type MessageId,
  type Platform,
  PlatformError,
  ThreadGoneError,
} from "../platform.ts";
import type { View } from "../views.ts";
import { alertAsker, handleClosed } from "./closed-thread.ts";
import { type Way, waysToPost } from "./compose.ts";
import { liveReplies, replyFor, viewOf } from "./grouping.ts";
import { Outbox, type Reply } from "./outbox.ts";
import { buttonsOf, type Reactable, reactableKey } from "./reactables.ts";
import type { DrawTable } from "./tables.ts";
import type { Item, Timeline } from "./timeline.ts";
import { timelineFold } from "./timeline-fold.ts";

const WORKING_SIGNAL_MS = 7000;
/** After this many passing failures, a reply goes without its files, so that later replies need not wait. */
const UPLOAD_TRIES = 3;
const VOTABLE_KEPT = 30;

type Draft = Extract<Hint, { type: "draft" }>;

export interface DeliveryOptions {
  journal: Journal;
  records: Records;
  platforms: Platform[];
  workspace: Workspace;
  makeDocument: MakeDocument;
  drawTable?: DrawTable;
  /** Whether the thread's next event will be a request for approval. */
  isAboutToAsk?(state: ThreadState): boolean;
  approvers: string[];
  defaults: Rules["defaults"];
  onError?(platform: string, kind: string): void;
  log: Log;
}

/** One pass over one thread. */
export interface Pass {
  thread: ThreadId;
  timeline: Timeline;
  platform: Platform;
  to: Destination;
  outbox: Outbox;
  steps: StepDisplay;
}

/** Follows the journal and shows it in the chat. It never holds the agent up. */
export class Delivery {
  readonly #options: DeliveryOptions;
  readonly #timelines: FoldCache<Timeline>;
  readonly #drafts = new Map<ThreadId, Draft>();
  /** When each thread's draft may next be tried, after a failure. */
  readonly #draftsPausedUntil = new Map<ThreadId, number>();
  /** Why a thread's working indicator was refused. That is the first sign that its replies will be. */
  readonly #refusals = new Map<ThreadId, PlatformError>();
  readonly #signalledAt = new Map<ThreadId, number>();

  constructor(options: DeliveryOptions) {
    this.#options = options;
    this.#timelines = new FoldCache(options.journal, timelineFold);
  }

  draft(draft: Draft): void {
    this.#drafts.set(draft.thread, draft);
  }

  /** Returns the position that it reached, or rejects to be tried again. Every part of a pass is safe to repeat. */
  async deliver(thread: ThreadId): Promise<number> {
    const timeline = await this.#timelines.current(thread);
    await this.#pass(thread, timeline);
    return timeline.seq;
  }

  async #pass(thread: ThreadId, timeline: Timeline): Promise<void> {
    const { journal, records, platforms } = this.#options;
    const { place, run } = timeline.state;
    const platform = platforms.find(({ name }) => name === place?.platform);
    if (!place || !platform) return journal.settle("delivery", thread, timeline.seq);

    const to = { ...place, title: timeline.title };
    const steps = timeline.state.config.steps ?? this.#options.defaults(timeline.state.place).steps;
    const pass = { thread, timeline, platform, to, steps, outbox: await Outbox.open(thread, records, platform, to) };
    const working = isBusy(timeline.state) && !run?.open.some(awaitsDecision) && !awaitsReply(timeline.state);
    try {
      if (working) this.#signalWorking(pass, true);
      await this.#showChanges(pass);
      await this.#showDraft(pass);
    } catch (error) {
      if (error instanceof PlatformError) this.#options.onError?.(platform.name, error.kind);
      if (!isFailure(error, "closed")) throw error;
      this.#refusals.delete(thread);
      return handleClosed(this.#options, pass, error, this.#unshown(pass)[0]?.at);
    }
    const refusal = this.#refusals.get(thread);
    this.#refusals.delete(thread);
    if (refusal && working) await alertAsker(this.#options, pass, refusal);
    // A working thread stays due, and those wakes keep its indicator alive.
    if (working) return;
    this.#signalWorking(pass, false);
    await journal.settle("delivery", thread, timeline.seq);
  }

  #unshown({ timeline, outbox, steps }: Pass): Item[] {
    const hidden = (item: Item): boolean => item.step !== undefined && steps === "off";
    return [...timeline.items.values()].filter((item) => item.changed > outbox.ledger.through && !hidden(item));
  }

  async #showChanges(pass: Pass): Promise<void> {
    const { timeline, outbox } = pass;
    // The request will take its call out of the latest step, and wake delivery again.
    if (this.#options.isAboutToAsk?.(timeline.state)) return;
    const items = this.#unshown(pass);
    const shown = new Set<string>();
    for (const [index, item] of items.entries()) {
      if (shown.has(item.key)) continue;
      const reply = replyFor([item, ...items.slice(index + 1)], outbox.ledger, timeline, pass.steps);
      for (const key of reply.items) shown.add(key);
      const view = viewOf(reply, timeline) ?? item.view;
      const way = await this.#show(pass, reply, view);
      const message = reply.pieces.at(-1)?.id;
      if (way?.placeholder) await this.#denyUnseen(pass, view);
      else if (message) await this.#addButtons(pass, view, message);
      if (view.kind === "answer" || view.kind === "approval") await this.#removeDraft(pass);
    }
    if (items.length > 0) {
      outbox.ledger.through = timeline.seq;
      outbox.ledger.replies = liveReplies(outbox.ledger, timeline);
      await outbox.save();
    }
    // Forgetting what cannot change makes a pass cost the same at any step.
    const kept = new Set(outbox.ledger.replies.flatMap((reply) => reply.items));
    for (const key of timeline.items.keys()) if (!kept.has(key)) timeline.items.delete(key);
  }

  /** Returns the way in which the reply was shown. Only a draft is ever left out. */
  async #show(pass: Pass, reply: Reply, view: View): Promise<Way | undefined> {
    const { thread, outbox } = pass;
    const ways = waysToPost(view, pass, this.#options, reply.withoutFiles);
    let [reason, lostFiles] = ["", false];
    for (let way = (await ways.next()).value; way; way = (await ways.next(reason)).value) {
      try {
        await outbox.show(reply, way);
        if (lostFiles && !hasFiles(way)) reply.withoutFiles = reason;
        return way;
      } catch (error) {
        if (!(error instanceof PlatformError && (await mayTryAnotherWay(error, way, reply, outbox)))) throw error;
        this.#options.onError?.(pass.platform.name, error.kind);
        this.#options.log.warn({ thread, err: error }, "the platform refused a reply");
        reason = error.message;
        lostFiles ||= hasFiles(way);
      }
    }
    // When even a fixed sentence is refused, the cause is not the content, so the reply is kept for later.
    if (view.kind !== "draft") throw new PlatformError("closed", reason);
    return undefined;
  }

  /** Nobody can approve a command that could not be shown, and the run must not wait for that. */
  async #denyUnseen({ thread }: Pass, view: View): Promise<void> {
    if (view.kind !== "approval" || view.outcome) return;
    const [id, by] = [`decision:${view.callId}`, { id: "", name: "the bot, which could not show the request" }];
    await this.#options.journal.append(
      thread,
      [{ type: "decision", id, callId: view.callId, verdict: "denied", by }],
      id,
    );
  }

  async #addButtons({ thread, platform, outbox: { ledger } }: Pass, view: View, message: MessageId): Promise<void> {
    const { journal, records, log } = this.#options;
    const buttons = buttonsOf(view);
    if (!buttons) return;
    await records.set(reactableKey(message), { thread, ...buttons.target } satisfies Reactable);
    if (buttons.target.finding) ledger.votable = [...new Set(ledger.votable).add(message)].slice(-VOTABLE_KEPT);
    for (const { choice: reaction } of buttons.buttons) {
      if (reaction === "stop") continue;
      await platform.react(message, reaction).catch((error: unknown) => {
        // People can still add the reaction themselves.
        if (!(error instanceof PlatformError) || error.kind === "temporary") throw error;
        log.warn({ thread, err: error }, "could not add a reaction");
      });
    }
    const { callId } = buttons.target;
    if (callId) await journal.append(thread, [{ type: "posted", id: `posted:${callId}`, callId }], `posted:${callId}`);
  }

  async #showDraft(pass: Pass): Promise<void> {
    const { thread, timeline, outbox } = pass;
    const draft = this.#drafts.get(thread);
    if (!draft?.text.trim() || draft.after < timeline.draftsFrom) {
      this.#drafts.delete(thread);
      this.#draftsPausedUntil.delete(thread);
      // An answer is journalled just after its reply. The draft stays until then, so the thread is never blank.
      const last = timeline.state.run?.log.at(-1);
      return last?.type === "reply" && last.calls.length === 0 ? undefined : this.#removeDraft(pass);
    }
    if (Date.now() < (this.#draftsPausedUntil.get(thread) ?? 0)) return;
    outbox.ledger.draft ??= { items: [], pieces: [] };
    // A failed pass would make the answer wait too, so a draft that cannot be shown now is skipped.
    await this.#show(pass, outbox.ledger.draft, { kind: "draft", text: draft.text }).catch((error: unknown) => {
      if (!isFailure(error, "temporary")) throw error;
      this.#draftsPausedUntil.set(thread, Date.now() + (error.retryAfterMs ?? 0));
    });
  }

  async #removeDraft({ outbox }: Pass): Promise<void> {
    if (!outbox.ledger.draft) return;
    await outbox.show(outbox.ledger.draft, { view: { kind: "draft", text: "" }, silent: true, texts: [] });
    outbox.ledger.draft = undefined;
    await outbox.save();
  }

  #signalWorking({ thread, platform, to }: Pass, working: boolean): void {
    const last = this.#signalledAt.get(thread);
    if (working ? last && Date.now() - last < WORKING_SIGNAL_MS : !last) return;
    if (working) this.#signalledAt.set(thread, Date.now());
    else this.#signalledAt.delete(thread);
    platform.showWorking(to, working).catch((err: unknown) => {
      if (working && isFailure(err, "closed")) this.#refusals.set(thread, err);
      this.#options.log.debug({ thread, err }, "no working indicator");
    });
  }
}

/** Refused content may pass in another form, and text may pass where files are forbidden or keep failing. */
async function mayTryAnotherWay(error: PlatformError, way: Way, reply: Reply, outbox: Outbox): Promise<boolean> {
  if (error.kind === "rejected") return true;
  if (!hasFiles(way) || error instanceof ThreadGoneError || error.retryAfterMs !== undefined) return false;
  if (error.kind === "closed") return true;
  reply.failedUploads = (reply.failedUploads ?? 0) + 1;
  await outbox.save();
  return reply.failedUploads >= UPLOAD_TRIES;
}

function hasFiles({ files, extras }: Way): boolean {
  return [files, ...[...(extras?.values() ?? [])].map((extra) => extra.files)].some((some) => some?.length);
}
