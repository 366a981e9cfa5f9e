import type { Services } from "../../core/ports/services.ts";
import type { Platform } from "../platform.ts";
import type { Access } from "./access.ts";
import type { Command } from "./command.ts";

/** What messages, reactions and commands are handled with. */
export interface ChatServices extends Services {
  access: Access;
  commands: Command[];
  platforms: Platform[];
  /** The models that a thread may choose beside the default. */
  allowedModels: string[];
}
