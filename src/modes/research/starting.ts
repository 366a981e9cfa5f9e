// The tools with which a plain request starts research or a watch. The asker confirms each.
import { z } from "zod";
import type { Records } from "../../core/ports/store.ts";
import { defineTool, type Tool } from "../../core/ports/tool.ts";
import type { InboundEvent } from "../../core/thread/events.ts";
import type { Person, Place } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { confirmation, MOST_SCHEDULES, problemWith } from "../schedule/confirm.ts";
import { recurrenceOf } from "../schedule/recurring.ts";
import { zoneKey, zoneOf } from "../schedule/time-zone.ts";
import { recurrenceInWords } from "../schedule/words.ts";
import type { Watch } from "./events.ts";

const ONLY_ON_REQUEST = "this can be started only in answer to a person's message, not from within a plan or research.";
const goal = z.string().trim().min(3).max(1000).describe("In full, so that it makes sense by itself");

export function watchEvents(watch: Watch, place: Place, by: Person): InboundEvent[] {
  const text = `⏰ I look into this now, and then ${recurrenceInWords(watch)}, and post what is new. To end it, mention me here with /watch cancel.`;
  return [
    { type: "watch", watch, adds: true, place, by },
    { type: "notice", text },
  ];
}

/** A request in a person's name, which gets a run of its own once the present one has ended. */
export function requestOf({ place, seq }: ThreadState, author: Person, text: string, mode: string): InboundEvent[] {
  return place ? [{ type: "message", id: `${mode}-${seq}`, place, author, text, addressed: true, mode }] : [];
}

export function startingTools(records: Records): Tool[] {
  const startResearch = defineTool({
    name: "start_research",
    group: "later",
    helps: ({ groups, run }) =>
      groups.includes("later") ||
      (run?.traits.conversational === true && /\b(?:dig|in depth|thoroughly|deep dive)\b/i.test(run.task)),
    description: "Start long, cited research, when asked to dig into something. It begins after your reply.",
    schema: z.object({ goal }),
    effect: "repeatable",
    refusal: (_, { run }) => (run?.traits.conversational ? undefined : ONLY_ON_REQUEST),
    approval({ goal }, { run, spent }) {
      const { cycles = 0, dollars = 0 } = run?.budget.granted ?? {};
      // A model that has cost nothing so far is free, or has no known price.
      const limits = [cycles > 0 && `${cycles} cycles`, dollars > 0 && spent.cost > 0 && `$${dollars}`]
        .filter(Boolean)
        .join(" and ");
      return confirmation(`Start research on “${goal}”${limits && `, for up to ${limits}`}?`);
    },
    run: async ({ goal }, { state }) => ({
      text: "The research starts after your reply. Say so in one sentence, and do none of it yourself.",
      events: state.run ? requestOf(state, state.run.owner, goal, "research") : [],
    }),
  });

  const watch = defineTool({
    name: "watch",
    group: "later",
    helps: ({ groups, run }) =>
      groups.includes("later") ||
      (run?.traits.conversational === true && /\b(?:me|us)\b.{0,80}\b(?:every|each|daily|weekly)\b/i.test(run.task)),
    description:
      'Research a goal on a schedule, and post what is new. Give when in the asker\'s words, such as "every Monday".',
    schema: z.object({ when: z.string(), goal }),
    effect: "repeatable",
    refusal({ when }, { run, research }) {
      if (!run?.traits.conversational) return ONLY_ON_REQUEST;
      if (research.watches.length >= MOST_SCHEDULES)
        return `a thread holds ${MOST_SCHEDULES} watches at most. Cancel one first.`;
      return problemWith(() => recurrenceOf(when, zoneOf(run.owner)));
    },
    approval: ({ when, goal }, { run }) =>
      confirmation(`Look into “${goal}” now, and again ${recurrenceInWords(recurrenceOf(when, zoneOf(run?.owner)))}?`),
    async run({ when, goal }, { state }) {
      const { place, run } = state;
      if (!place || !run) throw new Error("A watch needs a thread and a person.");
      const { named, ...recurrence } = recurrenceOf(when, zoneOf(run.owner));
      if (named) await records.set(zoneKey(place.platform, run.owner.id), named);
      return {
        text: "It is set, and the thread has been told. Its first look starts after your reply, so do none of it yourself.",
        events: [
          ...watchEvents({ ...recurrence, goal }, place, run.owner),
          ...requestOf(state, run.owner, goal, "watch"),
        ],
      };
    },
  });
  return [startResearch, watch];
}
