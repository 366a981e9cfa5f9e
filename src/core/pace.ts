const SLICE_MS = 8;

let sliceBegan = 0;
let lastInLine = Promise.resolve();

/**
 * Long work awaits this between its pieces, so that every other thread gets its turn. Those that wait go on one at a
 * time, so many of them hold the process no longer than one does.
 */
export function giveWay(): Promise<void> | undefined {
  if (performance.now() - sliceBegan < SLICE_MS) return undefined;
  lastInLine = lastInLine.then(async () => {
    await new Promise(setImmediate);
    sliceBegan = performance.now();
  });
  return lastInLine;
}

/** As `Buffer.concat`, which takes a tenth of a second for the largest file. */
export async function joinBytes(chunks: Uint8Array[]): Promise<Buffer> {
  const whole = Buffer.allocUnsafe(chunks.reduce((size, { length }) => size + length, 0));
  let at = 0;
  for (const chunk of chunks) {
    if (at > 0) await giveWay();
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}
