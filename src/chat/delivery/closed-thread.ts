// What delivery does about a thread that the bot cannot write to.
import { escapeMarkdown } from "../../markdown/text.ts";
import { isFailure, type PlatformError, ThreadGoneError } from "../platform.ts";
import type { DeliveryOptions, Pass } from "./delivery.ts";

const RETRY_MS = 30_000;
const STOP_RUN_MS = 300_000;
const GIVE_UP_MS = 86_400_000;

/** Tries the thread now and then for a day, in case a permission comes back. `since` is when its oldest reply was due. */
export async function handleClosed(
  options: DeliveryOptions,
  pass: Pass,
  error: PlatformError,
  since = Date.now(),
): Promise<void> {
  const { journal, log } = options;
  const { thread, timeline, outbox } = pass;
  log.warn({ thread }, error.message);
  const [gone, waited, { run }] = [error instanceof ThreadGoneError, Date.now() - since, timeline.state];
  if ((gone || waited > STOP_RUN_MS) && run && !run.stoppedBy)
    await journal.append(thread, [{ type: "stop", by: { id: "", name: "the bot, which could not write here" } }]);
  if (gone) {
    Object.assign(outbox.ledger, { through: timeline.seq, replies: [], draft: undefined, votable: [] });
    await outbox.save();
  } else await alertAsker(options, pass, error);
  const next = Date.now() + Math.max(RETRY_MS, waited / 4);
  await journal.settle("delivery", thread, timeline.seq, gone || waited > GIVE_UP_MS ? undefined : next);
}

/** Tells the author of the latest request, once, why no answer comes. */
export async function alertAsker({ log }: DeliveryOptions, pass: Pass, cause: PlatformError): Promise<void> {
  const { thread, timeline, platform, to, outbox } = pass;
  const { request } = timeline;
  if (!request || cause instanceof ThreadGoneError || outbox.ledger.alerted === request.id) return;
  const markdown = `⚠️ I cannot post my answer. ${escapeMarkdown(cause.message)} I will keep trying for a day.`;
  try {
    await platform.alert?.(to, { person: request.person, request: request.id, markdown });
  } catch (err) {
    if (!isFailure(err, "closed", "missing", "rejected")) throw err;
    log.warn({ thread, err }, "could not tell the asker either");
    await platform.react(request.id, "no").catch(() => {});
  }
  outbox.ledger.alerted = request.id;
  await outbox.save();
}
