import { type Completer, clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from "node:readline";
import { PassThrough } from "node:stream";
import colors from "picocolors";
import { messageOf } from "../../../core/errors.ts";
import { type Editor, printable, type Screen } from "../screen.ts";
import { addToHistory, HISTORY_SIZE, readHistory } from "./history.ts";
import { MARK_PASTES, PasteSplitter } from "./paste.ts";

/** readline edits a single line, so this stands for a line break there and in the history. */
const BREAK = "↵";
/** Answers to y/N and to the debugger are not worth recalling. */
const SHORT_ANSWER = /^\s*(?:[a-z]|yes|no|all)\s*$/i;

export interface Line {
  text: string;
  /** None of it was pasted, or begun before the prompt appeared. Only such a line may decide an approval. */
  typedAtPrompt: boolean;
}

export interface KeyboardOptions {
  screen: Screen;
  historyFile: string;
  complete: Completer;
  onInterrupt(): void;
}

/** Messages from stdin, typed, pasted or piped, with a lasting history. */
export class Keyboard implements Editor {
  readonly #readline: Interface;
  readonly #lines: Line[] = [];
  #reader: (() => void) | undefined;
  #diverted: ((line: string) => void) | undefined;
  #closed = false;
  #typedAtPrompt = true;

  constructor({ screen, historyFile, complete, onInterrupt }: KeyboardOptions) {
    const terminal = Boolean(process.stdin.isTTY && process.stderr.isTTY);
    this.#readline = createInterface({
      input: terminal ? this.#keys() : process.stdin,
      output: process.stderr,
      terminal,
      completer: complete,
      history: terminal ? readHistory(historyFile) : [],
      historySize: HISTORY_SIZE,
    });
    this.#readline.on("history", (entries) => {
      const [latest = ""] = entries;
      if (SHORT_ANSWER.test(latest)) return void entries.shift();
      try {
        addToHistory(historyFile, latest);
      } catch (error) {
        setImmediate(() => screen.print(`The history was not saved (${messageOf(error)}). Check DATA_DIR.`));
      }
    });
    this.#readline.on("close", () => {
      this.#closed = true;
      if (terminal) process.stdin.pause();
      this.#reader?.();
    });
    this.#readline.on("SIGINT", onInterrupt);
    // readline comes back from Ctrl-Z paused.
    this.#readline.on("SIGCONT", () => this.#readline.resume());
    this.#readline.on("line", (line) => {
      const text = terminal ? line.replaceAll(BREAK, "\n").replace(/\n$/, "") : line;
      this.#lines.push({ text, typedAtPrompt: this.#typedAtPrompt && text === line });
      this.#typedAtPrompt = true;
      if (this.#reader) this.#reader();
      else this.divert(this.#diverted);
    });
    if (terminal) screen.makeRoomFor(this);
  }

  /** Hands over what a person types while nothing is asked, so that it cannot answer a prompt that they have not seen. */
  divert(to: ((line: string) => void) | undefined): void {
    if (!this.#readline.terminal) return;
    this.#diverted = to;
    if (to) for (const { text } of this.#lines.splice(0)) to(text);
  }

  /** Gives nothing at the end of input, or once `cancel` settles. A cancelled read loses no line. */
  async read(prompt: string, cancel?: Promise<unknown>): Promise<Line | undefined> {
    if (!this.#closed && this.#readline.terminal) this.#prompt(prompt);
    if (this.#lines.length === 0 && !this.#closed) {
      await new Promise<void>((resolve) => {
        this.#reader = resolve;
        cancel?.then(() => resolve());
      });
      this.#reader = undefined;
    }
    const line = this.#lines.shift();
    this.divert(this.#diverted);
    return line;
  }

  get editing(): boolean {
    return !this.#closed && (this.#readline.line !== "" || (this.#reader !== undefined && this.#lines.length === 0));
  }

  above(print: () => void): void {
    const { rows } = this.#readline.getCursorPos();
    moveCursor(process.stderr, 0, -rows);
    cursorTo(process.stderr, 0);
    clearScreenDown(process.stderr);
    print();
    // readline starts by going up as many rows as it had drawn.
    process.stderr.write("\n".repeat(rows));
    this.#readline.prompt(true);
  }

  close(): void {
    this.#readline.close();
  }

  #prompt(prompt: string): void {
    this.#typedAtPrompt = this.#readline.line === "";
    this.#readline.setPrompt(prompt);
    this.#readline.prompt(true);
  }

  /** stdin without its pastes, whose line breaks and tabs readline would take for Enter and Tab. */
  #keys(): PassThrough {
    const keys = new PassThrough();
    const splitter = new PasteSplitter();
    process.stdin.setEncoding("utf8").on("data", (chunk: string) => {
      for (const { text, pasted } of splitter.split(chunk)) {
        if (this.#closed) return;
        if (!this.editing) this.#prompt(colors.green("› "));
        this.#typedAtPrompt = !pasted && (this.#typedAtPrompt || this.#readline.line === "");
        // Both ways are synchronous, which keeps keys and pastes in order.
        if (pasted) this.#readline.write(asOneLine(text));
        else keys.emit("data", text);
      }
    });
    for (const event of ["end", "error"]) process.stdin.on(event, () => this.close());
    process.stdin.resume();
    process.once("exit", () => this.close());
    // readline calls this when it opens and closes, and around Ctrl-Z.
    function setRawMode(raw: boolean): void {
      process.stdin.setRawMode(raw);
      if (process.env.TERM !== "dumb") process.stderr.write(raw ? MARK_PASTES.on : MARK_PASTES.off);
    }
    return Object.assign(keys, { setRawMode });
  }
}

function asOneLine(paste: string): string {
  return printable(paste.replace(/\r\n?/g, "\n")).replaceAll("\n", BREAK);
}
