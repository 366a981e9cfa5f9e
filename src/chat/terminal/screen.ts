import colors from "picocolors";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CODE_OR_TIME = /(?<![`\\])(`+)(?!`)[\s\S]*?(?<!`)\1(?!`)|(?<!\\)\[([^[\]\n]+)\]\(time:-?\d+\)/g;

/** Text from a model or a tool must not move the cursor, recolour the screen or set the clipboard. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, "");
}

/** Printable, and with each time, such as `[Fri 3 Apr, 09:00 UTC](time:1775206800)`, as its label. Code stays as it is. */
export function readable(text: string): string {
  return printable(text).replace(CODE_OR_TIME, (code, _ticks, label?: string) => label ?? code);
}

/** The line that a person is typing, at the foot of the screen. */
export interface Editor {
  readonly editing: boolean;
  /** Takes the line away while something is printed, and draws it again below. */
  above(print: () => void): void;
}

/** stderr, with a spinner on its last line when it is a terminal. */
export class Screen {
  #timer: NodeJS.Timeout | undefined;
  #status = "";
  #editor: Editor | undefined;

  print(text: string, stream: NodeJS.WriteStream = process.stderr): void {
    const write = (): void => void stream.write(`${text}\n`);
    this.#wipe();
    if (this.#editor?.editing) this.#editor.above(write);
    else write();
  }

  makeRoomFor(editor: Editor): void {
    this.#editor = editor;
  }

  /** What the spinner shows beside the time. */
  status(text: string): void {
    this.#status = readable(text).replace(/\s+/g, " ");
  }

  spin(): void {
    if (this.#timer || !process.stderr.isTTY) return;
    const since = Date.now();
    this.#timer = setInterval(() => {
      if (this.#editor?.editing) return;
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
    if (this.#timer && !this.#editor?.editing) process.stderr.write("\r\u001b[K");
  }
}
