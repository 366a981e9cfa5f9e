import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Hint, Log } from "../../core/ports/store.ts";
import type { Sql } from "../store.ts";

const CHANNEL = "threadwright";
/** A payload must be under 8,000 bytes, and a character can take four. */
const PIECE = /.{1,1900}/gsu;
const RECONNECT_MS = 1000;

export interface HintRelay {
  send(hint: Hint): void;
  close(): Promise<void>;
}

/** Carries hints to and from other processes. Those sent while the server is away are lost, as hints may be. */
export async function relayHints(
  config: pg.ClientConfig,
  sql: Sql,
  receive: (hint: Hint) => void,
  log?: Log,
): Promise<HintRelay> {
  const self = randomUUID();
  const unsent: Hint[] = [];
  let sending: Promise<void> | undefined;
  let client: pg.Client;
  let closed = false;
  let received = "";

  /** One statement's notifications arrive together and in order, so a batch of any size can go in pieces. */
  async function flush(): Promise<void> {
    while (unsent.length > 0) {
      const pieces = JSON.stringify(unsent.splice(0)).match(PIECE) ?? [];
      const payloads = pieces.map((piece, index) => `${self} ${index} ${pieces.length} ${piece}`);
      await sql(`SELECT pg_notify('${CHANNEL}', payload) FROM unnest(?1::text[]) AS payload`, payloads).catch(
        (err: unknown) => log?.debug({ err }, "lost some hints"),
      );
    }
    sending = undefined;
  }

  function hear({ payload = "" }: pg.Notification): void {
    const [, sender, index, count, piece] = /^(\S+) (\d+) (\d+) (.*)$/s.exec(payload) ?? [];
    if (!sender || sender === self) return;
    received = (index === "0" ? "" : received) + piece;
    if (Number(index) + 1 === Number(count)) for (const hint of JSON.parse(received)) receive(hint);
  }

  async function listen(): Promise<void> {
    client = new pg.Client(config)
      .on("notification", hear)
      .on("error", (err) => log?.warn({ err }, "lost the connection to PostgreSQL"))
      .once("end", async () => {
        await sleep(RECONNECT_MS, undefined, { ref: false });
        // Ending a client that failed to connect fires this handler again, which makes the next try.
        if (!closed) await listen().catch(() => client.end());
      });
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}`);
  }

  async function close(): Promise<void> {
    closed = true;
    await Promise.all([sending, client.end()]);
  }

  await listen().catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return {
    send(hint) {
      unsent.push(hint);
      sending ??= flush();
    },
    close,
  };
}
