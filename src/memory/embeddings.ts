import { ModelError } from "../core/ports/model.ts";
import type { Embedding } from "../core/ports/notes.ts";
import type { Log } from "../core/ports/store.ts";
import type { Settings } from "../settings/index.ts";
import { fullModelName } from "../settings/model-names.ts";

/** About 500 tokens, which is all that many embedding models read. */
const EMBEDDED_CHARS = 2000;
/** This much fits even when each character takes two tokens, as in some scripts. */
const DENSE_CHARS = 250;
const BATCH = 16;
const PATIENCE_MS = 10_000;
const BATCH_PATIENCE_MS = 300_000;

/** Nothing here rejects: without embeddings, search works by words alone. */
export interface Embedder {
  /** Gives nothing when no model is set, or it fails or is slow. */
  of(text: string): Promise<Embedding | undefined>;
  /** Embeds the entries that the present model has not. */
  reindex(): Promise<void>;
  close(): Promise<void>;
}

/** A store of entries, such as notes, that each have an embedding. */
interface Embeddable<Entry> {
  unembedded(model: string, limit: number): Promise<Entry[]>;
  embed(entry: Entry, embedding: Embedding): Promise<void>;
}

export function createEmbedder<Entry>(
  store: Embeddable<Entry>,
  textOf: (entry: Entry) => string,
  settings: Settings,
  log: Log,
): Embedder {
  const model = settings.EMBEDDING_MODEL && fullModelName(settings.EMBEDDING_MODEL);
  if (!model) return { of: async () => undefined, reindex: async () => {}, close: async () => {} };
  const closing = new AbortController();
  let reindexing: Promise<void> | undefined;

  const embedAll = async (texts: string[], signal: AbortSignal): Promise<Embedding[]> => {
    const { embed } = await import("../models/embeddings.ts");
    const embedStarts = (length: number): Promise<Float32Array[]> =>
      embed(
        model,
        settings,
        texts.map((text) => Buffer.from(text.slice(0, length)).toString()),
        signal,
      );
    const vectors = await embedStarts(EMBEDDED_CHARS).catch((error: unknown) => {
      // One entry that is too long for the model would otherwise hold up every entry behind it, for good.
      if (error instanceof ModelError && ["overflow", "rejected"].includes(error.kind)) return embedStarts(DENSE_CHARS);
      throw error;
    });
    return vectors.map((vector) => ({ model, vector }));
  };
  const warn = (err: unknown): undefined => {
    if (!closing.signal.aborted) log.warn({ err }, "EMBEDDING_MODEL failed, so search goes by words alone for now");
  };
  const catchUp = async (): Promise<void> => {
    while (!closing.signal.aborted) {
      const batch = await store.unembedded(model, BATCH);
      if (batch.length === 0) return;
      const signal = AbortSignal.any([closing.signal, AbortSignal.timeout(BATCH_PATIENCE_MS)]);
      for (const [at, embedding] of (await embedAll(batch.map(textOf), signal)).entries())
        await store.embed(batch[at] as Entry, embedding);
    }
  };

  return {
    of: (text) => embedAll([text], AbortSignal.timeout(PATIENCE_MS)).then(([embedding]) => embedding, warn),
    reindex: () =>
      (reindexing ??= catchUp()
        .catch(warn)
        .finally(() => {
          reindexing = undefined;
        })),
    async close() {
      closing.abort();
      await reindexing;
    },
  };
}
