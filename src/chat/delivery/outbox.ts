import type { Records } from "../../core/ports/store.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { type Destination, isFailure, type MessageId, newTag, type Platform, type Post } from "../platform.ts";

/** One platform message. It is stored before it is sent, and gets its id after. */
interface Piece {
  tag: string;
  text: string;
  /** The choices of the buttons that it shows. */
  buttons?: string;
  id?: MessageId;
  triedAt?: number;
}

/** One reply in the thread: the timeline items that it covers, in as many messages as it needs. */
export interface Reply {
  items: string[];
  pieces: Piece[];
  /** For steps: their group's id, under the name that stored ledgers give it, and whether later ones may join them. */
  steps?: { stretch: number; shared: boolean };
  /** How often sending it with its files has failed for a passing reason. */
  failedUploads?: number;
  /** Why it was posted without its files. An edit cannot add them. */
  withoutFiles?: string;
}

export interface Ledger {
  /** Every event up to this position has been shown. */
  through: number;
  /** Only replies that may still change. */
  replies: Reply[];
  draft?: Reply;
  /** The latest messages that take votes. */
  votable?: MessageId[];
  /** The request whose author has been told that the bot cannot write here. */
  alerted?: MessageId;
}

export function ledgerKey(thread: ThreadId): string {
  return `${thread}:delivery`;
}

export type Content = Omit<Post, "text" | "tag" | "triedAt" | "table"> & {
  texts: string[];
  /** What goes with one text, by its position. The other files go with the last. */
  extras?: Map<number, Pick<Post, "table" | "files">>;
};

/** Makes a thread's messages match what they should say, so that a crash or a lost response never doubles one. */
export class Outbox {
  readonly ledger: Ledger;
  readonly #thread: ThreadId;
  readonly #records: Records;
  readonly #platform: Platform;
  readonly #to: Destination;

  private constructor(thread: ThreadId, records: Records, platform: Platform, to: Destination, ledger: Ledger) {
    this.#thread = thread;
    this.#records = records;
    this.#platform = platform;
    this.#to = to;
    this.ledger = ledger;
  }

  static async open(thread: ThreadId, records: Records, platform: Platform, to: Destination): Promise<Outbox> {
    const ledger = await records.get<Ledger>(ledgerKey(thread));
    return new Outbox(thread, records, platform, to, ledger ?? { through: 0, replies: [] });
  }

  async save(): Promise<void> {
    await this.#records.set(ledgerKey(this.#thread), this.ledger);
  }

  /** Posts, edits and deletes until the reply shows `texts`. With none, it is removed. */
  async show(reply: Reply, { texts, extras, files = [], mention, buttons, ...content }: Content): Promise<void> {
    for (const [index, text] of texts.entries()) {
      // People are notified once: by the first piece, or by the last when it carries a mention.
      const last = index === texts.length - 1;
      const silent = content.silent || (mention ? !last : index > 0);
      const extra = extras?.get(index);
      const closing = last && { files: [...(extra?.files ?? []), ...files], mention, buttons };
      await this.#showPiece(reply, index, { ...content, ...extra, text, silent, ...closing });
    }
    for (const piece of reply.pieces.slice(texts.length).reverse()) {
      const id = piece.id ?? (piece.triedAt && (await this.#send(piece, content)));
      if (id) await this.#delete(id);
      reply.pieces.pop();
      await this.save();
    }
  }

  async #showPiece(reply: Reply, index: number, post: Omit<Post, "tag">): Promise<void> {
    reply.pieces[index] ??= newPiece(post.text);
    const piece = reply.pieces[index];
    const buttons = post.buttons?.map(({ choice }) => choice).join();
    if (piece.triedAt === undefined && !piece.id) Object.assign(piece, { text: post.text, buttons });
    const id = piece.id ?? (await this.#send(piece, post));
    if (piece.text === post.text && piece.buttons === buttons) return;
    try {
      await this.#platform.edit(id, { ...post, tag: piece.tag });
      Object.assign(piece, { text: post.text, buttons });
      await this.save();
    } catch (error) {
      // Platforms refuse some edits that they would take as a post, and only a post can carry a file.
      if (isFailure(error, "rejected")) await this.#delete(id);
      else if (!isFailure(error, "missing")) throw error;
      reply.pieces[index] = newPiece(post.text);
      await this.#showPiece(reply, index, post);
    }
  }

  /** Sends the stored text, not the newest, because that is what an earlier try may have left in the thread. */
  async #send(piece: Piece, post: Omit<Post, "tag" | "text">): Promise<MessageId> {
    const { tag, text, triedAt } = piece;
    piece.triedAt ??= Date.now();
    await this.save();
    try {
      piece.id = await this.#platform.post(this.#to, { ...post, tag, text, triedAt });
    } catch (error) {
      if (isFailure(error, "rejected")) piece.triedAt = undefined;
      if (isFailure(error, "closed")) piece.triedAt = triedAt;
      throw error;
    }
    await this.save();
    return piece.id;
  }

  /** A message that cannot be deleted is left, rather than holding up every later reply. */
  async #delete(id: MessageId): Promise<void> {
    await this.#platform.delete(id).catch((error: unknown) => {
      if (!isFailure(error, "missing", "rejected")) throw error;
    });
  }
}

function newPiece(text: string): Piece {
  return { tag: newTag(), text };
}
