// What the bot can do, and what it is doing for one person.
import type { Place } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import type { CommandInfo, Member } from "../platform.ts";
import { isAllowedUser } from "./access.ts";
import { usageOf } from "./command.ts";
import { describeSchedule, schedulesIn } from "./schedules.ts";
import type { ChatServices } from "./services.ts";

const EXAMPLES = [
  "what did we decide about pricing?",
  "which region sold most? (with a spreadsheet)",
  "dig into tidal power costs properly",
  "remind me on Friday at 9 to renew the domain",
  "tell us each Monday if this changes",
];
const MOST = { threads: 100, lines: 20 };

export function helpText(commands: readonly CommandInfo[]): string {
  return [
    "Mention me and talk as you would to a colleague:",
    ...EXAMPLES.map((example) => `> ${example}`),
    "",
    "I work in a thread, cite my sources, and ask before I run any command. There are commands too:",
    ...commands.map((command) => `- \`${usageOf(command)}\`: ${command.description}`),
    "",
    "Use them as `/agent clear`. Inside a thread, mention me with `clear`, or with `/ask why` for one that takes words.",
  ].join("\n");
}

/** Markdown for this person alone: their runs, watches and reminders, and then the help. */
export async function homeOf(
  services: ChatServices,
  person: Member,
  platform: string,
  linkTo: (place: Place) => string,
): Promise<string> {
  if (!isAllowedUser(services.access, person)) return "I am not enabled for you. Ask the bot's operator.";
  const ids = await services.journal.workOf(person.id, MOST.threads);
  const states = (await Promise.all(ids.map((id) => services.threads.current(id)))).filter(
    ({ place }) => place?.platform === platform,
  );
  const line = ({ place }: ThreadState, text: string): string =>
    `- ${text}${place ? ` ([thread](${linkTo(place)}))` : ""}`;
  const runs = states.flatMap((state) => {
    const run = state.run ?? (state.paused?.run.traits.conversational ? undefined : state.paused?.run);
    const task = escapeMarkdown(run?.task.replace(/\s+/g, " ").slice(0, 150) ?? "");
    return run?.owner.id === person.id ? line(state, `${state.run ? "⏳" : "⏸️"} ${task}`) : [];
  });
  const schedules = states.flatMap((state) =>
    schedulesIn(services, state).flatMap((one) =>
      one.owner.id === person.id ? line(state, describeSchedule(one)) : [],
    ),
  );
  const section = (heading: string, lines: string[]): string =>
    `**${heading}**\n${lines.slice(0, MOST.lines).join("\n") || "None."}`;
  return [
    section("Your runs", runs),
    section("Your watches and reminders", schedules),
    helpText(services.commands),
  ].join("\n\n");
}
