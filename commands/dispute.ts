import { personOf } from "../src/chat/intake/access.ts";
import type { Command, CommandContext, CommandResult } from "../src/chat/intake/command.ts";
import { LONGEST_REASON, withinRunLimit } from "../src/chat/intake/reactions.ts";
import { UserError } from "../src/core/errors.ts";
import { votesOn } from "../src/modes/research/index.ts";

export const dispute: Command = {
  name: "dispute",
  description: "Challenge a finding, and have it checked again",
  argument: {
    name: "finding",
    description: "Its number and your reason, such as: 3 that figure is from 2019",
    required: true,
  },
  thread: "latest",
  plain: (text, { research }) => research.findings[0] && /^dispute (#?\d+\b.*)/is.exec(text)?.[1],
  run: (context) => vote(context, true),
};

export const confirm: Command = {
  name: "confirm",
  description: "Back a finding",
  argument: { name: "finding", description: "Its number", required: true },
  thread: "latest",
  plain: (text, { research }) => research.findings[0] && /^confirm (#?\d+)\W*$/i.exec(text)?.[1],
  run: (context) => vote(context, false),
};

async function vote({ services, state, caller, argument }: CommandContext, disputed: boolean): Promise<CommandResult> {
  const { findings } = state.research;
  const [, number, reason = ""] = /^#?(\d+)\b[\s:,.-]*([\s\S]*)$/.exec(argument) ?? [];
  const finding = findings[Number(number) - 1];
  if (findings.length === 0) throw new UserError("This thread has no findings yet.");
  if (!finding) {
    const example = disputed ? "/dispute 1 the figure is old" : "/confirm 1";
    throw new UserError(`Start with a finding's number, from 1 to ${findings.length}, as in \`${example}\`.`);
  }
  if (reason.length > LONGEST_REASON)
    throw new UserError(`A reason may have ${LONGEST_REASON} characters. Say the rest in the thread.`);
  const votes = votesOn(state, finding, { by: personOf(caller), disputed, reason: (disputed && reason) || undefined });
  // Only a dispute is announced in the thread.
  if (!disputed && votes.length > 0) await services.journal.append(state.id, votes);
  const events = disputed ? await withinRunLimit(services, votes, caller) : [];
  return { text: `Finding #${finding.number} is ${disputed ? "disputed" : "confirmed"}.`, events };
}
