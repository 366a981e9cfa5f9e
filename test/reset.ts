// Test files share a process, so each must leave the clock, the environment and the globals as it found them.
import { afterAll, vi } from "vitest";

afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals();
});
