import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface, type Interface } from "node:readline";

/** Lines from stdin, typed or piped, with a lasting history. */
export class Keyboard {
  readonly #readline: Interface;
  readonly #lines: AsyncIterator<string>;
  #next: Promise<IteratorResult<string>> | undefined;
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
    });
    this.#readline.on("SIGINT", onInterrupt);
    this.#lines = this.#readline[Symbol.asyncIterator]();
  }

  /** Gives nothing at the end of input, or once `cancel` settles. A cancelled read loses no line. */
  async read(prompt: string, cancel?: Promise<unknown>): Promise<string | undefined> {
    if (!this.#closed && this.#readline.terminal) {
      this.#readline.setPrompt(prompt);
      this.#readline.prompt();
    }
    this.#next ??= this.#lines.next();
    const line = await Promise.race([this.#next, ...(cancel ? [cancel.then(() => undefined)] : [])]);
    if (line) this.#next = undefined;
    return line?.value;
  }

  close(): void {
    this.#readline.close();
  }
}
