// Messages between the bot and a child. Large values go ahead in pieces, because a message is read in one go.
import { joinBytes } from "../core/pace.ts";

const PIECE_BYTES = 2 ** 20;
/** A string goes whole, so a job must cut a very long one into several. */
const LONG_STRING = 100_000;

type Piece = string | Uint8Array;
/** In a `message`, a bigint stands for the large value with that number. */
export type Packet = { value: number; piece: Piece } | { message: unknown };

interface Port {
  send?(packet: Packet, callback: (error: Error | null) => void): unknown;
}

export async function send(port: Port, whole: unknown): Promise<void> {
  const large: Piece[] = [];
  const message = mapped(whole, (value) => (isLarge(value) ? BigInt(large.push(value) - 1) : value));
  const post = (packet: Packet): Promise<void> =>
    new Promise((resolve, reject) => port.send?.(packet, (error) => (error ? reject(error) : resolve())));
  for (const [value, all] of large.entries()) {
    if (typeof all === "string") await post({ value, piece: all });
    else
      for (let at = 0; at < all.length; at += PIECE_BYTES)
        await post({ value, piece: all.subarray(at, at + PIECE_BYTES) });
  }
  await post({ message });
}

/** Makes a listener for packets, which calls `receive` with each whole message. */
export function receiver<Message>(receive: (message: Message) => void): (packet: Packet) => Promise<void> {
  const pieces: Piece[][] = [];
  return async (packet) => {
    if ("piece" in packet) {
      pieces[packet.value] = [...(pieces[packet.value] ?? []), packet.piece];
      return;
    }
    const large: unknown[] = [];
    for (const all of pieces.splice(0))
      large.push(typeof all[0] === "string" ? all[0] : await joinBytes(all as Uint8Array[]));
    receive(mapped(packet.message, (value) => (typeof value === "bigint" ? large[Number(value)] : value)) as Message);
  };
}

function isLarge(value: unknown): value is Piece {
  if (typeof value === "string") return value.length > LONG_STRING;
  return value instanceof Uint8Array && value.length > PIECE_BYTES;
}

/** Goes through arrays and plain objects. */
function mapped(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((one) => mapped(one, change));
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, mapped(one, change)]));
}
