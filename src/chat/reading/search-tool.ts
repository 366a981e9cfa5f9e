import { z } from "zod";
import { wordsOf } from "../../core/ports/notes.ts";
import { defineTool, type Tool } from "../../core/ports/tool.ts";
import { head } from "../../core/tokens.ts";
import { isAboutTeam, settles, topicOf } from "../../documents/team-words.ts";
import { readerOf } from "../../memory/privacy.ts";
import type { ChatMessage } from "../history.ts";
import { costOf, counted, inOrder, listing } from "./listing.ts";
import { type Chat, type ChatParts, type Heard, openChat } from "./open.ts";
import { candidatesFor } from "./scan.ts";

const MOST = { words: 8, matches: 12, followed: 3, following: 4, tokens: 4000, tokensIfSmall: 700 };
/** Words are compared by this many letters, so that "pricing" finds "price". */
const LETTERS = 4;
/** A match must come this close to the best one's score. */
const LEAST_SHARE = 0.6;
/** What follows a match within this time may be the answer to it. A question can wait longer for its answer. */
const SAME_TALK_MS = { remark: 30 * 60_000, question: 6 * 3_600_000 };

export function searchChatTool(parts: ChatParts): Tool {
  return defineTool({
    name: "search_chat",
    group: "team",
    helps: ({ groups, run }) => groups.includes("team") || isAboutTeam(run?.task ?? ""),
    description: "Search what the team has said in its chat.",
    schema: z.object({ query: z.string() }),
    effect: "none",
    async run({ query }, context) {
      const { state, signal, small, focus, maxTokens } = context;
      const chat = openChat(parts, readerOf(state), signal);
      const asked = query.slice(0, 500).replace(/#\S+/g, "");
      const words = (topicOf(asked).length > 0 ? topicOf(asked) : wordsOf(asked)).slice(0, MOST.words);
      if (words.length === 0) throw new Error("Give some words to search for.");
      const stems = [...new Set(words.map(stemOf))];
      const mayMatch = (message: ChatMessage): boolean => [...stemsIn(message)].some((stem) => stems.includes(stem));
      // Research looks here for each of its questions, and the web should not wait a minute for that.
      const { messages, reach } = await candidatesFor(chat, words, mayMatch, !state.run?.traits.conversational);
      // People's questions to the bot say nothing of what the team knows.
      const isTalk = (message: ChatMessage): message is Heard =>
        chat.isHeard(message) && !message.toBot && message.location.thread !== chat.place.thread;
      // Research takes what it is given as evidence, so there one word of many is no match.
      const matches = ranked(
        inOrder(messages.filter(isTalk)),
        stems,
        focus ? Math.min(Math.ceil(stems.length / 2), 3) : 1,
      );
      const following = await Promise.all(matches.slice(0, MOST.followed).map((match) => followingOf(chat, match)));

      const wanted = [
        ...matches.slice(0, MOST.followed),
        ...following.flat().filter(isTalk),
        ...matches.slice(MOST.followed),
      ];
      let room = Math.min(maxTokens - 100, small ? MOST.tokensIfSmall : MOST.tokens);
      const shown = [...new Map(wanted.map((one) => [one.id, one])).values()].filter((message, at) => {
        room -= costOf(message);
        return room >= 0 || at === 0;
      });
      const names = new Map(
        await Promise.all(
          shown.map(async ({ location: { channel } }) => [channel, await chat.nameOf(channel)] as const),
        ),
      );
      const heading = `${reach}. ${matches.length > 0 ? `Found ${counted(matches.length)} in ${[...names.values()].join(", ")}` : "Nothing matches"}`;
      const result = await listing(chat, inOrder(shown), context, heading);
      if (!small || !state.run?.traits.conversational) return result;
      // Left to itself, a small model adds reasons of its own, or makes up what was not found.
      const advice =
        shown.length > 0
          ? "If these messages answer it, answer in one sentence with only what they say. Later ones overrule earlier ones"
          : "If nothing above answers this, say that you found nothing";
      return { ...result, display: `${heading}.`, text: `${result.text}\n\n${advice}: ${head(state.run.task, 80)}` };
    },
  });
}

function stemOf(word: string): string {
  return word.slice(0, LETTERS);
}

function stemsIn({ text, author, attachments = [] }: ChatMessage): Set<string> {
  return new Set(
    wordsOf([author?.name, text.slice(0, 4000), ...attachments.map(({ name }) => name)].join(" ")).map(stemOf),
  );
}

/** A rarer word counts for more. Of equal matches, one that settles something comes first, and then the latest. */
function ranked(messages: Heard[], stems: string[], needed: number): Heard[] {
  const held = messages.map((message) => {
    const own = stemsIn(message);
    return { message, has: stems.filter((stem) => own.has(stem)) };
  });
  const weights = new Map(
    stems.map((stem) => [
      stem,
      Math.log(2 + messages.length / (1 + held.filter(({ has }) => has.includes(stem)).length)),
    ]),
  );
  const scored = held
    .filter(({ has }) => has.length >= needed)
    .map(({ message, has }) => ({
      message,
      score: has.reduce((sum, stem) => sum + (weights.get(stem) ?? 0), 0) * (settles(message.text) ? 1.2 : 1),
    }))
    .sort((a, b) => b.score - a.score || b.message.at - a.message.at);
  const least = (scored[0]?.score ?? 0) * LEAST_SHARE;
  return scored.flatMap(({ message, score }) => (score >= least ? message : [])).slice(0, MOST.matches);
}

/** An answer seldom repeats the words of its question, so a match brings the end of its thread, or what came next. */
async function followingOf({ history }: Chat, match: Heard): Promise<ChatMessage[]> {
  const { id, at, location, inThread, repliedAt } = match;
  if (!inThread && !repliedAt) {
    const near = await history.around({ channel: location.channel }, id);
    const after = near.slice(near.findIndex((one) => one.id === id) + 1 || near.length);
    const within = SAME_TALK_MS[match.text.includes("?") ? "question" : "remark"];
    return after.filter((one) => one.at - at < within).slice(0, MOST.following - 1);
  }
  const latest: ChatMessage[] = [];
  for await (const reply of history.messages(location, { since: at }))
    if (reply.author && latest.push(reply) === MOST.following) break;
  return latest;
}
