import colors from "picocolors";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Text from a model or a tool must not move the cursor, recolour the screen or set the clipboard. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, "");
}

/** stderr, with a spinner on its last line when it is a terminal. */
export class Screen {
  #timer: NodeJS.Timeout | undefined;
  #status = "";

  print(text: string, stream: NodeJS.WriteStream = process.stderr): void {
    this.#wipe();
    stream.write(`${text}\n`);
  }

  /** What the spinner shows beside the time. */
  status(text: string): void {
    this.#status = printable(text).replace(/\s+/g, " ");
  }

  spin(): void {
    if (this.#timer || !process.stderr.isTTY) return;
    const since = Date.now();
    this.#timer = setInterval(() => {
      const elapsed = Date.now() - since;
      const head = `${FRAMES[Math.floor(elapsed / 100) % FRAMES.length]} ${Math.floor(elapsed / 1000)}s `;
      // Half the width, since a character may take two columns, and a wrapped line cannot be wiped.
      const width = Math.max(1, Math.floor((process.stderr.columns - head.length) / 2));
      this.#wipe();
      process.stderr.write(colors.cyan(head) + colors.dim(this.#status.slice(-width) || "Ctrl-C stops the run"));
    }, 100);
  }

  rest(): void {
    this.#wipe();
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #wipe(): void {
    if (this.#timer) process.stderr.write("\r\u001b[K");
  }
}
