// A search for a topic goes out freely. One that copies from the team's chat or library is shown to a person first.
import { wordsOf } from "../core/ports/notes.ts";
import type { ThreadState } from "../core/thread/state.ts";

const PHRASE_WORDS = 5;
/** A figure, a code or an e-mail address. A year or a small number tells nothing. */
const TELLING =
  /[\p{L}\d._+-]{1,64}@[\p{L}\d.-]{3,64}|(?<![\p{L}\d])(?!(?:19|20)\d\d\b)(?=\p{L}{0,40}\d)[\p{L}\d][\p{L}\d,.]{2,80}[\p{L}\d]/gu;

/** Whether the query has a figure or a phrase that the model can only have got from the team's own texts. */
export function copiesTeamText(query: string, state: Readonly<ThreadState>): boolean {
  const { run, place } = state;
  const turns = [...state.transcript, ...state.waiting];
  // Whoever wrote a quoted message in a private place did not write it for the bot.
  const quoted = place?.visibility === "public" ? [] : turns.filter(({ isQuoted }) => isQuoted);
  const teamTexts = [...state.teamTexts, ...quoted.map(({ message }) => message.text)];
  if (teamTexts.length === 0) return false;
  const spaced = (text: string): string => ` ${wordsOf(text.replace(/(?<=\d),(?=\d{3})/g, "")).join(" ")} `;
  const words = wordsOf(query);
  const phrases = words.slice(PHRASE_WORDS - 1).map((_, at) => words.slice(at, at + PHRASE_WORDS).join(" "));
  const pieces = [...(query.match(TELLING) ?? []), ...phrases].map(spaced);
  const ours = spaced(teamTexts.join("\n"));
  const copied = pieces.filter((piece) => ours.includes(piece));
  if (copied.length === 0) return false;
  const typed = turns.filter((turn) => !quoted.includes(turn)).flatMap(({ byline }) => byline?.bare.text ?? []);
  const fromTheWeb = (run?.log ?? []).flatMap((event) =>
    event.type === "result" && event.origin === "web"
      ? [event.text, ...(event.extracts ?? []).flatMap(({ sentences }) => sentences.map(({ text }) => text))]
      : [],
  );
  const open = spaced([run?.task, ...typed, ...fromTheWeb].join("\n"));
  return copied.some((piece) => !open.includes(piece));
}
