import { afterEach, expect, it, vi } from "vitest";
import { dayOf, spoken } from "../../../src/core/thread/byline.ts";

afterEach(() => void vi.unstubAllEnvs());

it.each([
  [undefined, "2026-12-31T23:30Z", "Thu 2026-12-31 23:30 UTC"],
  ["UTC", "2026-12-31T23:30Z", "Thu 2026-12-31 23:30 UTC"],
  ["Etc/UTC", "2026-12-31T23:30Z", "Thu 2026-12-31 23:30 UTC"],
  ["Europe/Berlin", "2026-12-31T23:30Z", "Fri 2027-01-01 00:30 Europe/Berlin"],
  ["Europe/Berlin", "2026-07-01T12:00Z", "Wed 2026-07-01 14:00 Europe/Berlin"],
  ["America/St_Johns", "2026-01-01T01:00Z", "Wed 2025-12-31 21:30 America/St_Johns"],
  ["Etc/GMT+5", "2026-07-01T12:00Z", "Wed 2026-07-01 07:00 UTC-05:00"],
])("with TZ=%s, tells the model that %s is %s", (zone, instant, told) => {
  vi.stubEnv("TZ", zone);
  const at = Date.parse(instant);
  expect(spoken({ author: { id: "1", name: "Ana" }, text: "Hi" }, at).message.text).toBe(`[Ana, ${told}]\nHi`);
  expect(dayOf(at)).toBe(told.split(" ")[1]);
});
