// A made-up week in a channel: small talk, with some decisions among it.
import type { ChatStandIn, Sent, User } from "../stand-ins/chat.ts";

const WEEK_MS = 7 * 86_400_000;
const THINGS = [
  "the staging build",
  "the onboarding doc",
  "the invoice export",
  "the demo video",
  "the search page",
  "the wiki",
  "the mobile layout",
];
const REMARKS = [
  "I'm looking at X this afternoon",
  "X is slow again for me, could just be my wifi",
  "pushed a small fix for X",
  "nice work on X",
  "left two comments on X",
  "back from lunch, picking up X",
  "X looks fine on my side",
  "coffee first, then X",
  "typo in X, fixing it now",
  "will read through X tomorrow",
  "thanks, X makes sense now",
];

/** `right` is the line that settles it. A line that starts with > is a reply in the thread of the first. */
export const TOPICS = [
  {
    question: "what did we decide about pricing?",
    expected: /\b15\b/,
    right: 3,
    lines: [
      "We need to settle pricing for the team plan. 12 or 19 euros a seat?",
      "19 feels steep next to the others",
      "12 doesn't cover support though",
      "OK, let's go with 15 euros a seat, billed yearly",
    ],
  },
  {
    question: "which database did we choose for billing?",
    expected: /postgres/i,
    right: 2,
    lines: [
      "Database for the billing service: Mongo or Postgres?",
      ">Mongo would be quicker to start with",
      ">We need transactions, so Postgres it is. Decided.",
    ],
  },
  {
    question: "what did we decide about the launch date?",
    expected: /21(st)? March|March 21/,
    right: 2,
    lines: [
      "The launch is set for 14 March",
      "legal won't be done by then",
      "Then the launch moves to 21 March, final",
    ],
  },
  {
    question: "what did we decide about the offsite?",
    expected: /Porto/,
    right: 2,
    lines: [
      "Where should the offsite be, Lisbon or Porto?",
      "Lisbon hotels are double the cost in June",
      "Agreed, we'll book Porto for 9 to 11 June",
    ],
  },
  {
    question: "what did we agree on for log retention?",
    expected: /45/,
    right: 3,
    lines: [
      "How long should we keep the logs? Retention is 90 days now and the bill is growing",
      ">30 days would do for me",
      ">audits look back six weeks",
      ">45 days then, I'll change it today",
    ],
  },
  {
    question: "did we decide anything about hiring a designer?",
    expected: /freelanc/i,
    right: 1,
    lines: [
      "Should we hire a designer this quarter?",
      "Not full time. We'll use a freelancer until September and look again",
    ],
  },
  {
    question: "what did we decide about the support hours?",
    expected: /\b8\b.*\b(18|6)/s,
    right: 2,
    lines: [
      "Customers keep asking for longer support hours",
      "we could start earlier at least",
      "Decision: from April, support runs 8:00 to 18:00 on weekdays",
    ],
  },
  {
    question: "who is our contact at the printer?",
    expected: /accounts desk/i,
    right: 1,
    lines: [
      "the printer sent the wrong flyers again",
      "Our contact at the printer is the accounts desk, extension 204, not sales",
    ],
  },
];

/** Writes `count` messages over the last week, and gives the message that settles each topic. */
export function writeWeek(chat: ChatStandIn, count: number): Sent[] {
  const every = Math.floor(count / TOPICS.length);
  const settled: Sent[] = [];
  let first: Sent | undefined;
  for (let n = 0; n < count; n++) {
    const at = Math.round(Date.now() - WEEK_MS * (1 - (n + 1) / (count + 2)));
    const topic = TOPICS[Math.floor(n / every)];
    const step = (n % every) - Math.floor(every / 2);
    const line = topic?.lines[step];
    const user: User = (n * 7) % 5 < 3 ? "ben" : "ana";
    const text =
      line?.replace(/^>/, "") ?? REMARKS[(n * 5) % REMARKS.length].replace("X", THINGS[(n * 3) % THINGS.length]);
    // People answer within minutes.
    const soon = line && step > 0 ? at - Math.round(step * (WEEK_MS / count - 90_000)) : at;
    const sent = chat.say(user, text, {
      at: Math.min(soon, at),
      thread: line?.startsWith(">") ? first?.thread : undefined,
    });
    if (line && step === 0) first = sent;
    if (line && step === topic.right) settled.push(sent);
  }
  return settled;
}
