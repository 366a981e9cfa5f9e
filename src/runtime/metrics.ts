import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Services } from "../core/ports/services.ts";
import type { Journal } from "../core/ports/store.ts";

export interface Metrics {
  registry: Registry;
  onStep: NonNullable<Services["onStep"]>;
  onPlatformError(platform: string, kind: string): void;
  measureQueues(journal: Journal): void;
}

export function createMetrics(): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const named = <Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
    name: `threadwright_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const runs = new Counter(named("runs_total", "Runs that have ended.", "outcome"));
  const steps = new Counter(named("steps_total", "Model calls and tool calls.", "kind", "status"));
  const tokens = new Counter(named("tokens_total", "Tokens, as the provider counted them.", "direction"));
  const cost = new Counter(named("cost_dollars_total", "The cost of the model calls that have a known price."));
  const errors = new Counter(named("platform_errors_total", "Failed calls to Discord or Slack.", "platform", "kind"));
  const buckets = [0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 300];
  const latency = new Histogram({ ...named("step_seconds", "How long model calls and tools take.", "kind"), buckets });

  return {
    registry,
    onStep(step, events, ms) {
      if (step.do === "model" || step.do === "tools") latency.observe({ kind: step.do }, ms / 1000);
      for (const event of events) {
        if (event.type === "finished") runs.inc({ outcome: event.outcome });
        if (event.type === "result") steps.inc({ kind: "tools", status: event.status });
        if (!("usage" in event && event.usage)) continue;
        steps.inc({ kind: "model", status: "problem" in event && event.problem ? "invalid" : "ok" });
        tokens.inc({ direction: "input" }, event.usage.input);
        tokens.inc({ direction: "output" }, event.usage.output);
        cost.inc(event.usage.cost ?? 0);
      }
    },
    onPlatformError: (platform, kind) => errors.inc({ platform, kind }),
    measureQueues(journal) {
      new Gauge({
        ...named("queue_depth", "Threads with work to do, or events to deliver.", "lane"),
        async collect() {
          for (const consumer of ["work", "delivery"] as const)
            this.set({ lane: consumer }, (await journal.due(consumer, Date.now())).length);
        },
      });
    },
  };
}
