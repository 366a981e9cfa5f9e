import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/soak/*.test.ts"], testTimeout: 0, hookTimeout: 90_000, reporters: "verbose" },
});
