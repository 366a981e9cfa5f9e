/** Runs a channel's jobs one after another, so that its events are taken in the order in which they came. */
export type InOrder = <Result>(channel: string, job: () => Promise<Result>) => Promise<Result>;

/** `settled` waits for the jobs that have been given so far. */
export function createInOrder(): { inOrder: InOrder; settled(): Promise<unknown> } {
  const lastJobs = new Map<string, Promise<void>>();
  const inOrder: InOrder = (channel, job) => {
    const result = (lastJobs.get(channel) ?? Promise.resolve()).then(job);
    const done: Promise<void> = Promise.allSettled([result]).then(() => {
      if (lastJobs.get(channel) === done) lastJobs.delete(channel);
    });
    lastJobs.set(channel, done);
    return result;
  };
  return { inOrder, settled: () => Promise.all(lastJobs.values()) };
}
