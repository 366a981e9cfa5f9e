import type { ThreadState } from "../../src/core/thread/state.ts";

export const context = { state: { id: "test-thread" } as ThreadState, signal: new AbortController().signal };
