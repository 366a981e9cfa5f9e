import type { Journal } from "../ports/store.ts";
import type { ThreadState } from "../thread/state.ts";

/** A quick reply needs no draft at all, and platforms allow about one edit a second. */
const FIRST_DRAFT_MS = 400;
const NEXT_DRAFT_MS = 1300;
/** A draft is one message, so only the end of a long text is kept. That also keeps streaming linear. */
const DRAFT_CHARS = 1500;

export interface Draft {
  add(piece: string): void;
  end(): void;
}

/** Passes a model call's text on to delivery as it streams. Drafts are never journalled. */
export function streamDraft(journal: Journal, { id: thread, seq: after }: ThreadState): Draft {
  let text = "";
  let delay = FIRST_DRAFT_MS;
  let timer: NodeJS.Timeout | undefined;
  const send = (): void => {
    [timer, delay] = [undefined, NEXT_DRAFT_MS];
    if (text.length > DRAFT_CHARS) text = `…${text.slice(-DRAFT_CHARS).replace(/^[\uDC00-\uDFFF]/, "")}`;
    journal.notify({ type: "draft", thread, after, text });
  };
  return {
    add(piece) {
      text += piece;
      timer ??= setTimeout(send, delay);
    },
    end: () => clearTimeout(timer),
  };
}
