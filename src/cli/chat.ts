import colors from "picocolors";
import type { CommandReply } from "../chat/platform.ts";
import { printable } from "../chat/terminal/screen.ts";
import type { Settings } from "../config.ts";
import { Session, type SessionOptions } from "./session.ts";

const GOODBYE = /^\/?(quit|exit|bye)$/i;

export async function chat(settings: Settings, options: SessionOptions): Promise<void> {
  const session = await Session.open(settings, options);
  const { conversation, keyboard, screen } = session;
  const showReply = ({ text, files = [] }: CommandReply): void => {
    screen.print(
      printable(text).replace(/^((?:- )?)\*\*(.+?)\*\*/gm, (_, bullet, label) => bullet + colors.bold(label)),
      process.stdout,
    );
    for (const { bytes } of files) screen.print(printable(Buffer.from(bytes).toString()), process.stdout);
  };

  screen.print(
    `${colors.bold("Threadwright")} on ${session.model}, thread "${options.thread}". /help lists commands; quit leaves.`,
  );
  await session.attend(conversation.resume());
  for (;;) {
    const line = (await keyboard.read(colors.green("\n› ")))?.trim();
    if (line === undefined || GOODBYE.test(line)) break;
    if (line) await session.attend(conversation.say(line, showReply));
  }
  await session.close();
}
