/** Tells the terminal to mark where a paste starts and ends, and to stop doing so. */
export const MARK_PASTES = { on: "\u001b[?2004h", off: "\u001b[?2004l" };

const START = "\u001b[200~";
const END = "\u001b[201~";
const CTRL_C = "\u0003";

export interface Input {
  text: string;
  pasted: boolean;
}

/** Tells pastes from keys, wherever the terminal's input happens to be cut into chunks. */
export class PasteSplitter {
  /** What may yet turn out to be a mark. */
  #held = "";
  #paste: string | undefined;

  split(chunk: string): Input[] {
    // A paste whose end was lost would otherwise swallow every key for good.
    if (chunk === CTRL_C) [this.#held, this.#paste] = ["", undefined];
    const inputs: Input[] = [];
    let rest = this.#held + chunk;
    for (;;) {
      const mark = this.#paste === undefined ? START : END;
      const at = rest.indexOf(mark);
      const text = rest.slice(0, at >= 0 ? at : startOfPartial(rest, mark));
      if (this.#paste !== undefined) this.#paste += text;
      else if (text) inputs.push({ text, pasted: false });
      if (at < 0) {
        this.#held = rest.slice(text.length);
        return inputs;
      }
      if (this.#paste !== undefined) inputs.push({ text: this.#paste, pasted: true });
      this.#paste = mark === START ? "" : undefined;
      rest = rest.slice(at + mark.length);
    }
  }
}

/** Where the text ends with the beginning of the mark, or else its length. */
function startOfPartial(text: string, mark: string): number {
  const at = text.lastIndexOf(mark.charAt(0));
  return at >= 0 && mark.startsWith(text.slice(at)) ? at : text.length;
}
