import type { Services } from "../../core/ports/services.ts";
import type { Reader } from "../../memory/privacy.ts";
import type { MakeDocument } from "../../reports/index.ts";
import type { MessageId, Platform } from "../platform.ts";
import type { Access } from "./access.ts";
import type { Command } from "./command.ts";

/** What messages, reactions and commands are handled with. */
export interface ChatServices extends Services {
  access: Access;
  commands: Command[];
  platforms: Platform[];
  makeDocument: MakeDocument;
  /** READ_CHAT is on. */
  readsChat?: boolean;
  /** Finds the edits and deletions that a thread had while the bot was not listening. Gives the deleted messages' ids. */
  recheck?(reader: Reader): Promise<MessageId[]>;
}
