import { userInfo } from "node:os";
import { join } from "node:path";
import { confirm } from "@clack/prompts";
import colors from "picocolors";
import { OPEN_ACCESS } from "../chat/intake/access.ts";
import type { CommandReply } from "../chat/platform.ts";
import { questionOf, verdictOf } from "../chat/terminal/approval.ts";
import { Conversation, localPlace } from "../chat/terminal/conversation.ts";
import type { AgentEvent } from "../chat/terminal/follow.ts";
import { complete } from "../chat/terminal/input/complete.ts";
import { Keyboard } from "../chat/terminal/input/keyboard.ts";
import { createTerminal } from "../chat/terminal/platform.ts";
import { markdownFor } from "../chat/terminal/render/index.ts";
import { printable, Screen } from "../chat/terminal/screen.ts";
import { messageOf, UserError } from "../core/errors.ts";
import type { Sandbox } from "../core/ports/sandbox.ts";
import type { Services } from "../core/ports/services.ts";
import type { ApprovalRequest, Outcome } from "../core/thread/events.ts";
import { threadIdOf } from "../core/thread/place.ts";
import { prepareModel } from "../local-model/prepare.ts";
import { type App, startApp } from "../runtime/app.ts";
import { createLog } from "../runtime/log.ts";
import { chooseSandbox } from "../sandbox/index.ts";
import { type Settings, secretsOf } from "../settings/index.ts";
import { pauseAt } from "./debugger.ts";

export interface SessionOptions {
  thread: string;
  /** Agree to set up a local model. */
  yes?: boolean;
  approveAll?: boolean;
  /** Nobody is there to answer the model's questions. */
  unattended?: boolean;
  /** Print events as JSON lines, in place of steps and answers. */
  json?: boolean;
  /** Pause before and after each model call and tool. */
  step?: boolean;
}

/** The agent on one thread in this terminal. `chat` and `ask` both use it. */
export class Session {
  readonly conversation: Conversation;
  readonly keyboard: Keyboard;
  readonly screen: Screen;
  readonly model: string;
  readonly #app: App;
  readonly #options: SessionOptions;
  #interrupted: Promise<void> | undefined;
  #stopping = false;
  #onInterrupt = (): void => this.keyboard.close();

  private constructor(app: App, screen: Screen, model: string, settings: Settings, options: SessionOptions) {
    this.#app = app;
    this.#options = options;
    this.screen = screen;
    this.model = model;
    this.conversation = new Conversation(app.services, localPlace(options.thread), userInfo().username);
    this.keyboard = new Keyboard({
      screen,
      historyFile: join(settings.DATA_DIR, "line-history"),
      complete: (line) => complete(line, app.services.commands),
      onInterrupt: () => this.#onInterrupt(),
    });
    process.on("SIGINT", () => this.#onInterrupt());
  }

  static async open(settings: Settings, options: SessionOptions): Promise<Session> {
    if (!options.thread.trim() || encodeURIComponent(options.thread).length > 200) {
      throw new UserError("--thread needs a name, and a short one.");
    }
    const screen = new Screen();
    const tell = (note: string): void => screen.print(colors.dim(note));
    const model = await prepareModel(settings, options.yes ? "yes" : process.stdin.isTTY ? "ask" : "never", tell);
    // A run that a restart interrupted may reach its first pause before the session exists.
    let onOpen: (session: Session) => void = () => {};
    const opened = new Promise<Session>((resolve) => {
      onOpen = resolve;
    });
    const app: App = await startApp({
      settings,
      model,
      sandbox: await sandboxOrHost(settings, tell, process.stdin.isTTY && !options.yes),
      platforms: [
        createTerminal(
          options.json ? undefined : screen,
          join(settings.DATA_DIR, "workspaces", threadIdOf(localPlace(options.thread))),
        ),
      ],
      access: OPEN_ACCESS,
      serves: (thread) => thread === threadIdOf(localPlace(options.thread)),
      pause: options.step ? async (...point) => (await opened).#pause(...point) : undefined,
      // Errors are shown, or a database that keeps failing would look like a run that never ends.
      log: createLog(settings.LOG_LEVEL ?? "error", secretsOf(settings)),
      lock: threadIdOf(localPlace(options.thread)),
    });
    const session = new Session(app, screen, model, settings, options);
    onOpen(session);
    void app.displaced.then(() => process.exit(1));
    return session;
  }

  /** Follows a run to its end, asking for its approvals. Returns its outcome if it ended with no answer. */
  async attend(events: AsyncIterable<AgentEvent>): Promise<Outcome | undefined> {
    const { conversation, screen } = this;
    const whenIdle = this.#onInterrupt;
    this.#interrupted = new Promise<void>((resolve) => {
      this.#onInterrupt = () => {
        // A second Ctrl-C does not wait for the run to wind down.
        this.#onInterrupt = () => process.exit(130);
        this.#stopping = true;
        resolve(conversation.stop());
      };
    });
    this.#stopping = false;
    let outcome: Outcome | undefined;
    this.keyboard.divert((line) => this.#interject(line));
    screen.spin();
    for await (const event of events) {
      if (this.#options.json) screen.print(JSON.stringify(event), process.stdout);
      if (event.type === "error") outcome = event.outcome;
      if (event.type === "approval") await this.#approve(event);
      if (event.type === "question") await this.#answer();
    }
    await this.#app.delivered(conversation.thread);
    this.keyboard.divert(undefined);
    screen.rest();
    this.#onInterrupt = whenIdle;
    return outcome;
  }

  /** Prints a command's reply. */
  show({ text, files = [] }: CommandReply): void {
    const { stdout } = process;
    const shown = markdownFor(stdout, text);
    const labelled = /^((?:- )?)\*\*(.+?)\*\*/gm;
    // A file with no text is all that is printed, so that it can be redirected.
    if (text || files.length === 0)
      this.screen.print(
        stdout.isTTY ? shown : shown.replace(labelled, (_, bullet, label) => bullet + colors.bold(label)),
        stdout,
      );
    for (const { bytes } of files) {
      const content = printable(Buffer.from(bytes).toString());
      this.screen.print(text ? content : content.trimEnd(), stdout);
    }
  }

  async close(): Promise<void> {
    this.keyboard.close();
    await this.#app.stop();
  }

  #interject(line: string): void {
    if (!line.trim()) return;
    this.conversation
      .interject(line, (reply) => this.show(reply))
      .catch((error: unknown) => this.screen.print(messageOf(error)));
  }

  async #approve({ callId, ...request }: ApprovalRequest & { callId: string }): Promise<void> {
    await this.#takeTheScreen(async () => {
      const { text, prompt } = questionOf(request);
      this.screen.print(text);
      const answer = this.#options.approveAll ? "y" : await this.#readAnswer(prompt);
      await this.conversation.decide(callId, verdictOf(request, answer));
    });
  }

  async #readAnswer(prompt: string): Promise<string> {
    for (;;) {
      const line = await this.keyboard.read(prompt, this.#interrupted);
      if (!line || line.typedAtPrompt) return line?.text ?? "";
      this.#interject(line.text);
      this.screen.print(colors.dim("That went as a message, since it was not typed at this prompt. Type y or n."));
    }
  }

  #answer(): Promise<void> {
    return this.#takeTheScreen(async () => {
      const reply = this.#options.unattended ? "" : (await this.#read(colors.yellow("Your reply › ")))?.trim();
      if (!this.#stopping)
        await this.conversation.reply(reply || "I have no answer. Go on, and state your assumption.");
    });
  }

  #pause(...point: Parameters<NonNullable<Services["pause"]>>): Promise<void> {
    const io = { print: (text: string) => this.screen.print(text), read: (prompt: string) => this.#read(prompt) };
    return this.#takeTheScreen(() => pauseAt(this.#app.services, io, ...point));
  }

  async #read(prompt: string): Promise<string | undefined> {
    return (await this.keyboard.read(prompt, this.#interrupted))?.text;
  }

  /** Lets the steps so far be printed first, and keeps the spinner out of the way. */
  async #takeTheScreen(talk: () => Promise<void>): Promise<void> {
    await this.#app.delivered(this.conversation.thread);
    this.screen.rest();
    await talk();
    this.screen.spin();
  }
}

async function sandboxOrHost(
  settings: Settings,
  tell: (note: string) => void,
  mayAsk: boolean,
): Promise<Sandbox | undefined> {
  const { sandbox, advice } = await chooseSandbox(settings, { tell });
  if (advice) tell(advice);
  if (!advice || !mayAsk || process.platform === "win32") return sandbox;
  const message = "Run commands straight on this machine instead? Each one still needs your approval.";
  const agreed = await confirm({ message, initialValue: false, output: process.stderr });
  return agreed === true ? (await chooseSandbox({ ...settings, SANDBOX: "host" })).sandbox : undefined;
}
