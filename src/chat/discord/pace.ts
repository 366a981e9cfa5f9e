import PQueue from "p-queue";

/** Just under Discord's 50 calls a second. The SDK keeps to that too, but lets no call overtake another. */
const RATE = { interval: 45, intervalCap: 2 };
const PRIORITY = { reaction: 2, awaited: 1, routine: 0 };

export interface Pace {
  /** Resolves when a call of this kind may go. */
  turn(kind: keyof typeof PRIORITY): Promise<void>;
  /** More than a second's calls are waiting. */
  behind(): boolean;
}

/** On a busy bot, 👀 goes ahead of answers, and answers ahead of steps. */
export function createPace(): Pace {
  const queue = new PQueue(RATE);
  return {
    turn: (kind) => queue.add(() => {}, { priority: PRIORITY[kind] }),
    behind: () => queue.size * RATE.interval > 1000 * RATE.intervalCap,
  };
}
