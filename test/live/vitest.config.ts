import { defineConfig } from "vitest/config";

export default defineConfig({
  // The first run downloads and converts a model, and a CPU reads a prompt slowly.
  test: { include: ["test/live/*.test.ts"], testTimeout: 3_600_000, reporters: "verbose", fileParallelism: false },
});
