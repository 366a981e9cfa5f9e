import colors from "picocolors";
import type { Settings } from "../settings/index.ts";
import { Session, type SessionOptions } from "./session.ts";

const GOODBYE = /^\/?(quit|exit|bye)$/i;

export async function chat(settings: Settings, options: SessionOptions): Promise<void> {
  const session = await Session.open(settings, options);
  const { conversation, keyboard, screen } = session;

  screen.print(
    `${colors.bold("Threadwright")} on ${session.model}, thread "${options.thread}". /help lists commands, /attach PATH hands over a file, and quit leaves.`,
  );
  await session.attend(conversation.resume());
  for (;;) {
    const typed = (await keyboard.read(colors.green("\n› ")))?.text;
    if (typed === undefined || GOODBYE.test(typed.trim())) break;
    // The first line of pasted code keeps its indentation, as the others do.
    const line = typed.includes("\n") ? typed : typed.trim();
    if (line.trim()) await session.attend(conversation.say(line, (reply) => session.show(reply)));
  }
  await session.close();
}
