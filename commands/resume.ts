import { personOf } from "../src/chat/intake/access.ts";
import type { Command } from "../src/chat/intake/command.ts";
import { whyNotResume } from "../src/chat/intake/reactions.ts";

export const resume: Command = {
  name: "resume",
  description: "Carry on with the run that was stopped or paused",
  thread: "latest",
  run({ services, state, caller }) {
    const refusal = whyNotResume(services, state, caller);
    return refusal ? { text: refusal } : { text: "Resuming.", events: [{ type: "resume", by: personOf(caller) }] };
  },
};
