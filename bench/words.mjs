// Seeded, made-up text.
const VOCABULARY = 30_000;

let seed = 1;
export function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
export const pick = (list) => list[Math.floor(random() * list.length)];
/** By Zipf's law, so the commonest word is in nine of ten texts of 40 words. */
export const word = () => `w${Math.floor(VOCABULARY ** random()).toString(36)}x`;
