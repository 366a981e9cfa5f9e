import { randomBytes } from "node:crypto";
import type { Records } from "../../core/ports/store.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { type Destination, type MessageId, type Platform, PlatformError, type Post } from "../platform.ts";

/** One platform message. It is stored before it is sent, and gets its id after. */
interface Piece {
  tag: string;
  text: string;
  id?: MessageId;
  triedAt?: number;
}

/** One reply in the thread: the timeline items that it covers, in as many messages as it needs. */
export interface Reply {
  items: string[];
  pieces: Piece[];
  /** For steps: their group's id, under the name that stored ledgers give it, and whether later ones may join them. */
  steps?: { stretch: number; shared: boolean };
}

export interface Ledger {
  /** Every event up to this position has been shown. */
  through: number;
  /** Only replies that may still change. */
  replies: Reply[];
  draft?: Reply;
}

export function ledgerKey(thread: ThreadId): string {
  return `${thread}:delivery`;
}

export type Content = Omit<Post, "text" | "tag" | "triedAt"> & { texts: string[] };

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
  async show(reply: Reply, { texts, files, mention, ...content }: Content): Promise<void> {
    for (const [index, text] of texts.entries()) {
      // People are notified once: by the first piece, or by the last when it carries a mention.
      const last = index === texts.length - 1;
      const silent = content.silent || (mention ? !last : index > 0);
      await this.#showPiece(reply, index, { ...content, text, silent, ...(last && { files, mention }) });
    }
    for (const piece of reply.pieces.slice(texts.length).reverse()) {
      const id = piece.id ?? (piece.triedAt && (await this.#send(piece, content)));
      if (id) await this.#platform.delete(id).catch(unlessMissing);
      reply.pieces.pop();
      await this.save();
    }
  }

  async #showPiece(reply: Reply, index: number, post: Omit<Post, "tag">): Promise<void> {
    reply.pieces[index] ??= newPiece(post.text);
    const piece = reply.pieces[index];
    if (piece.triedAt === undefined && !piece.id) piece.text = post.text;
    const id = piece.id ?? (await this.#send(piece, post));
    if (piece.text === post.text) return;
    try {
      await this.#platform.edit(id, { ...post, tag: piece.tag });
      piece.text = post.text;
      await this.save();
    } catch (error) {
      // A lasting panel must stay current, so one that can no longer be edited is posted afresh.
      const lasting = post.view.kind === "panel" && post.view.lasts === "thread";
      const stale = lasting && error instanceof PlatformError && error.kind === "rejected";
      if (!stale) unlessMissing(error);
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
      if (error instanceof PlatformError && error.kind === "rejected") piece.triedAt = undefined;
      throw error;
    }
    await this.save();
    return piece.id;
  }
}

function newPiece(text: string): Piece {
  return { tag: randomBytes(12).toString("hex"), text };
}

function unlessMissing(error: unknown): void {
  if (!(error instanceof PlatformError && error.kind === "missing")) throw error;
}
