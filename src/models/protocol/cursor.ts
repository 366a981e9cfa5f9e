/** A position in a reply. Patterns must be sticky, so that a miss costs no search. */
export class Cursor {
  readonly text: string;
  /** The reply reached the output limit, so whatever is still open at its end is incomplete. */
  readonly cutOff: boolean;
  at: number;

  constructor(text: string, at: number, cutOff: boolean) {
    this.text = text;
    this.at = at;
    this.cutOff = cutOff;
  }

  get rest(): string {
    return this.text.slice(this.at);
  }

  peek(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text);
  }

  take(pattern: RegExp): RegExpExecArray | null {
    const match = this.peek(pattern);
    if (match) this.at += match[0].length;
    return match;
  }
}
