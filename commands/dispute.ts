import { personOf } from "../src/chat/intake/access.ts";
import type { Command } from "../src/chat/intake/command.ts";
import { UserError } from "../src/core/errors.ts";

const LONGEST_REASON = 1000;

export const dispute: Command = {
  name: "dispute",
  description: "Challenge a finding, so that the next cycle checks it first",
  argument: {
    name: "finding",
    description: "Its number and your reason, such as: 3 that figure is from 2019",
    required: true,
  },
  thread: "latest",
  run({ state, caller, argument }) {
    const { findings } = state.research;
    const [, number, reason = ""] = /^#?(\d+)\b[\s:,.-]*([\s\S]*)$/.exec(argument) ?? [];
    const finding = findings[Number(number) - 1]?.number;
    if (findings.length === 0) throw new UserError("This thread has no findings yet.");
    if (!finding)
      throw new UserError(
        `Start with a finding's number, from 1 to ${findings.length}, as in \`/dispute 1 the figure is old\`.`,
      );
    if (reason.length > LONGEST_REASON)
      throw new UserError(`A reason may have ${LONGEST_REASON} characters. Say the rest in the thread.`);
    return {
      text: `Finding #${finding} is disputed.`,
      events: [{ type: "vote", finding, disputed: true, reason: reason || undefined, by: personOf(caller) }],
    };
  },
};
