import { mayApprove } from "../src/chat/intake/access.ts";
import type { Command, CommandContext } from "../src/chat/intake/command.ts";
import { spendingCsv } from "../src/chat/spending/csv.ts";
import { namesOf } from "../src/chat/spending/names.ts";
import { breakdown, channelLine, ownLines, periodsAt, unpricedNote } from "../src/chat/spending/report.ts";
import { UserError } from "../src/core/errors.ts";

const ONLY_OPERATOR =
  "The CSV has everyone's figures, so it is for the people in `APPROVERS`. `/agent usage` shows yours.";
const NO_OPERATOR = "Nobody can see everyone's figures here. To allow it, the operator lists people in `APPROVERS`.";
const IN_PUBLIC = "Anyone here can read this reply, so it has only your figures. `/agent usage` shows you everyone's.";

export const usage: Command = {
  name: "usage",
  description: "Show tokens and cost for today and this month, against the daily caps",
  argument: { name: "csv", description: "For the operator: csv, to get the file alone", required: false },
  thread: "none",
  async run(context) {
    const { services, place, caller, argument } = context;
    const wantsCsv = argument.trim().toLowerCase() === "csv";
    if (argument.trim() && !wantsCsv) throw new UserError("`usage` takes nothing after it, or the one word `csv`.");
    const { journal, daily } = services;
    const periods = periodsAt(Date.now());
    const inPublic = isAnsweredInPublic(context);
    const showsAll = isOperator(context) && !inPublic;
    if (wantsCsv && !showsAll) throw new UserError(whyNotAll(context) || ONLY_OPERATOR);
    const rows = await journal.spending(periods.month, showsAll ? undefined : caller.id);
    const own = rows.filter(({ person }) => person === caller.id);
    // A channel's total would give away what the others in it spent.
    const here = inPublic ? undefined : await journal.spentSince("channel", place.channel, periods.today);
    const mine = [...ownLines(own, periods, daily.person), ...channelLine(here, daily.channel)].join("\n");
    if (!showsAll) return { text: paragraphs(mine, unpricedNote(own), whyNotAll(context)) };

    const names = await namesOf(services, rows, caller.id);
    const name = `usage-${new Date(periods.month).toISOString().slice(0, 7)}.csv`;
    const files = [{ name, bytes: Buffer.from(spendingCsv(rows, names)) }];
    // A terminal prints a file, so there it comes only when asked for, and alone.
    const inTerminal = place.platform === "terminal";
    if (wantsCsv) return { text: inTerminal ? "" : "This month's spending, by day, person, channel and model.", files };
    if (rows.length === 0) return { text: paragraphs(mine, "Nobody has spent anything this month.") };
    const text = paragraphs(mine, ...breakdown(rows, periods, names, daily), unpricedNote(rows));
    return inTerminal ? { text: paragraphs(text, "`/usage csv` prints every day's figures.") } : { text, files };
  },
};

function whyNotAll(context: CommandContext): string {
  return context.services.access.approvers.length === 0 ? NO_OPERATOR : isOperator(context) ? IN_PUBLIC : "";
}

function isOperator({ services: { access }, place, caller }: CommandContext): boolean {
  return place.platform === "terminal" || (access.approvers.length > 0 && mayApprove(access, caller, caller));
}

/** Discord can answer privately only to a slash command, and only that comes with `progress`. */
function isAnsweredInPublic({ place, progress }: CommandContext): boolean {
  return place.platform === "discord" && place.visibility !== "direct" && !progress;
}

function paragraphs(...texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}
