// What happened in a channel or a thread while one person was away.
import { messageOf } from "../../core/errors.ts";
import type { SideModel } from "../../core/ports/model.ts";
import { wordsOf } from "../../core/ports/notes.ts";
import type { ChatLocation, Person } from "../../core/thread/place.ts";
import { escapeMarkdown, timeLink } from "../../markdown/text.ts";
import { counted, inOrder, wordsIn } from "./listing.ts";
import { type Chat, checked, type Heard } from "./open.ts";
import { readPart, startAt } from "./period.ts";
import { MOST_PARTS, type Point, partTokens, pointsIn } from "./points.ts";

/** For someone who has not spoken lately, it looks back this far. */
const LONGEST_AWAY_MS = 7 * 86_400_000;
const MOST_LINES = 10;
const HEADINGS = { decision: "Decisions", open: "Open points", news: "Also" };

export interface CatchUp {
  chat: Chat;
  caller: Person;
  model: SideModel;
  /** With none, since the caller last spoke. */
  since?: number;
  progress?(text: string): Promise<void>;
}

/** Gives Markdown. When the model fails or time runs out, it gives what it has and says how far it got. */
export async function catchUp(
  { chat, caller, model, since: given, progress }: CatchUp,
  here: ChatLocation,
): Promise<string> {
  const location = await checked(chat, here);
  const spoke = given === undefined ? await lastSpoke(chat, location, caller) : undefined;
  const since = given ?? (spoke === undefined ? Date.now() - LONGEST_AWAY_MS : spoke + 1);
  const where = location.thread ? "this thread" : await chat.nameOf(location.channel);
  const period = `${escapeMarkdown(where)} since ${spoke === undefined ? "" : "you last spoke, "}${timeLink(since)}`;

  const points: Point[] = [];
  const forCaller: Heard[] = [];
  let cursor = await startAt(chat, location, since);
  let stopped = "";
  try {
    for (let parts = 1; cursor.left.length > 0; parts++) {
      if (parts > MOST_PARTS) throw new Error(`That is the limit of ${MOST_PARTS} parts.`);
      const { messages, next } = await readPart(chat, cursor, await partTokens(model));
      const isNew = ({ at, author }: Heard): boolean => at >= since && author.id !== caller.id;
      forCaller.push(...messages.filter((message) => isNew(message) && isFor(caller, message)));
      cursor = { ...cursor, read: next.read };
      if (messages.some(isNew))
        await progress?.(`Summarising ${where}, part ${parts}: ${counted(next.read)} so far.`).catch(() => {});
      if (messages.some(isNew))
        points.push(...(await pointsIn(model, messages)).filter(({ message }) => message.at >= since));
      cursor = next;
    }
  } catch (error) {
    stopped = `⚠️ I could not summarise all of it. ${escapeMarkdown(messageOf(error))}`;
  }
  if (cursor.read === 0 && !stopped) return `Nothing was said in ${period}.`;

  const asked = inOrder(forCaller);
  const others = points.filter(
    ({ kind, message }) => kind === "decision" || !asked.some(({ id }) => id === message.id),
  );
  const linesFor = (kind: Point["kind"]): string[] =>
    others
      .filter((point) => point.kind === kind)
      .sort((a, b) => a.message.at - b.message.at)
      .map(({ text, message }) => lineOf(text, message));
  const sections = [
    section(HEADINGS.decision, linesFor("decision")),
    section(
      "For you",
      asked.map((message) => lineOf(`“${wordsIn(message, 60)}”`, message)),
    ),
    section(HEADINGS.open, linesFor("open")),
    section(HEADINGS.news, linesFor("news")),
  ].filter(Boolean);
  const body = sections.length > 0 || stopped ? sections : ["No decisions, questions for you or open points."];
  return [`**${counted(cursor.read)} in ${period}**`, ...body, stopped].filter(Boolean).join("\n\n");
}

/** Talking to the bot, as in asking for this, is no sign of having read the rest. */
async function lastSpoke({ history }: Chat, location: ChatLocation, caller: Person): Promise<number | undefined> {
  for await (const { author, at, toBot } of history.messages(location, { since: Date.now() - LONGEST_AWAY_MS }))
    if (author?.id === caller.id && !toBot) return at;
  return undefined;
}

/** It mentions them or replies to them, or is a question with their name in it. */
function isFor({ id, name }: Person, { mentions, text }: Heard): boolean {
  const [first = ""] = wordsOf(name);
  return mentions.includes(id) || (/[?？]/.test(text) && wordsOf(text).includes(first));
}

function lineOf(text: string, { author, at, link }: Heard): string {
  return `- ${escapeMarkdown(text)} ([${escapeMarkdown(author.name)}](${link}), ${timeLink(at)})`;
}

/** Of too many, the latest stay. */
function section(heading: string, lines: string[]): string {
  const more = lines.length > MOST_LINES ? [`- …and ${lines.length - MOST_LINES} earlier`] : [];
  return lines.length > 0 ? [`**${heading}**`, ...more, ...lines.slice(-MOST_LINES)].join("\n") : "";
}
