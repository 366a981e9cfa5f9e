import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface, type Interface } from "node:readline";

/** Lines from stdin, typed or piped, with a lasting history. */
export class Keyboard {
  readonly #readline: Interface;
  readonly #lines: string[] = [];
  #reader: (() => void) | undefined;
  #diverted: ((line: string) => void) | undefined;
  #closed = false;

  constructor(historyFile: string, onInterrupt: () => void) {
    const history = existsSync(historyFile) ? readFileSync(historyFile, "utf8").split("\n") : [];
    const terminal = process.stdin.isTTY && process.stderr.isTTY;
    this.#readline = createInterface({
      input: process.stdin,
      output: process.stderr,
      terminal,
      history,
      historySize: 500,
    });
    this.#readline.on("history", (lines) => writeFileSync(historyFile, lines.join("\n"), { mode: 0o600 }));
    this.#readline.on("close", () => {
      this.#closed = true;
      this.#reader?.();
    });
    this.#readline.on("SIGINT", onInterrupt);
    this.#readline.on("line", (line) => {
      if (this.#diverted && !this.#reader) return this.#diverted(line);
      this.#lines.push(line);
      this.#reader?.();
    });
  }

  /** Hands over what a person types while nothing is asked, so that it cannot answer a prompt that they have not seen. */
  divert(to: ((line: string) => void) | undefined): void {
    if (!this.#readline.terminal) return;
    this.#diverted = to;
    if (to) for (const line of this.#lines.splice(0)) to(line);
  }

  /** Gives nothing at the end of input, or once `cancel` settles. A cancelled read loses no line. */
  async read(prompt: string, cancel?: Promise<unknown>): Promise<string | undefined> {
    if (!this.#closed && this.#readline.terminal) {
      this.#readline.setPrompt(prompt);
      this.#readline.prompt();
    }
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

  close(): void {
    this.#readline.close();
  }
}
