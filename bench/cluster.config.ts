import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["bench/cluster.ts"], testTimeout: 600_000, hookTimeout: 90_000 } });
