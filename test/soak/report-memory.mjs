// Preloaded into the bot. On SIGUSR2 it collects its garbage and prints what is left.
process.on("SIGUSR2", () => {
  globalThis.gc();
  process.stdout.write(`${JSON.stringify(process.memoryUsage())}\n`);
});
