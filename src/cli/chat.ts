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
    const line = (await keyboard.read(colors.green("\n› ")))?.trim();
    if (line === undefined || GOODBYE.test(line)) break;
    if (line) await session.attend(conversation.say(line, (reply) => session.show(reply)));
  }
  await session.close();
}
