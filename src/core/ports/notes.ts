import type { Person, ThreadId } from "../thread/place.ts";

export interface Note {
  /** Names the people who share the note. A key is unique within a scope. */
  scope: string;
  key: string;
  value: string;
  author: Person;
  thread: ThreadId;
  at: number;
}

/** Vectors have length 1, so the product of two is their cosine. */
export interface Embedding {
  model: string;
  vector: Float32Array;
}

/** Stores and searches notes. Apart from `unembedded`, no method gives a note from outside the scopes that it is passed. */
export interface Notes {
  /** Replaces the note with the same scope and key, and its embedding. */
  put(note: Note): Promise<void>;
  get(scope: string, key: string): Promise<Note | undefined>;
  /** Returns whether there was such a note. */
  delete(scope: string, key: string): Promise<boolean>;
  /** Lists notes, the latest first. */
  list(scopes: string[], limit: number): Promise<Note[]>;
  /** Notes that share words with any text, best first. Looking only for a near `copy` of the text is quicker. */
  search(scopes: string[], text: string, limit: number, copy?: boolean): Promise<Note[]>;
  /** Lists the notes that the same model embedded, the closest first. */
  nearest(scopes: string[], to: Embedding, limit: number): Promise<{ note: Note; similarity: number }[]>;
  /** Notes that have no embedding by this model. */
  unembedded(model: string, limit: number): Promise<Note[]>;
  /** Stores a note's embedding, unless the note has changed since it was read. */
  embed(note: Note, embedding: Embedding): Promise<void>;
}

const UNSPACED = "\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Hang}\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}";
const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`, "v");
const WORD = new RegExp(`([[${UNSPACED}]&&[\\p{L}\\p{M}]]+)|[[\\p{L}\\p{M}\\p{N}]--[${UNSPACED}]]{1,64}`, "gv");

/** A text without case or accents. */
export function folded(text: string): string {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]|\p{Default_Ignorable_Code_Point}/gu, "")
    .normalize("NFC");
}

/** A text's words, without case or accents. Where a script puts no spaces, every character and pair counts as one. */
export function wordsOf(text: string): string[] {
  const plain = folded(text);
  if (!HAS_UNSPACED.test(plain)) return plain.match(WORD) ?? [];
  return [...plain.matchAll(WORD)].flatMap(([word, unspaced]) =>
    unspaced ? [...unspaced].flatMap((one, at, all) => (at > 0 ? [all[at - 1] + one, one] : [one])) : [word],
  );
}
