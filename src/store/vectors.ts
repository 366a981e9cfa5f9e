const SKETCH_BYTES = 32;
const BITS_SET = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll("0", "").length);

/** The signs of a vector's first 256 numbers, in hex. The closer two vectors are, the fewer of their signs differ. */
export function sketchOf(vector: Float32Array): string {
  const byteAt = (at: number): number =>
    vector.subarray(at * 8, at * 8 + 8).reduce((bits, number) => bits * 2 + Number(number > 0), 0);
  return Buffer.from(Array.from({ length: SKETCH_BYTES }, (_, at) => byteAt(at))).toString("hex");
}

/** The positions of the sketches, given end to end, that differ least from the vector's. */
export function closestSketches(sketches: string, vector: Float32Array, limit: number): number[] {
  const [all, wanted] = [Buffer.from(sketches, "hex"), Buffer.from(sketchOf(vector), "hex")];
  const byDistance = Array.from({ length: SKETCH_BYTES * 8 + 1 }, (): number[] => []);
  for (let start = 0; start < all.length; start += SKETCH_BYTES) {
    let distance = 0;
    for (let at = 0; at < SKETCH_BYTES; at++) distance += BITS_SET[(all[start + at] ?? 0) ^ (wanted[at] ?? 0)] ?? 0;
    byDistance[distance]?.push(start / SKETCH_BYTES);
  }
  return ([] as number[]).concat(...byDistance).slice(0, limit);
}

export function bytesOf(vector: Float32Array): Buffer {
  return Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);
}

export function cosine(stored: Buffer, vector: Float32Array): number {
  // The bytes are copied, because a Float32Array cannot start at just any byte.
  const other = new Float32Array(new Uint8Array(stored).buffer);
  let sum = 0;
  for (let at = 0; at < vector.length; at++) sum += (vector[at] ?? 0) * (other[at] ?? 0);
  return sum;
}
