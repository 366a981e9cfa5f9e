import Keyv from "keyv";
import { afterAll, beforeEach, expect, it } from "vitest";
import type { Tool } from "../../src/core/ports/tool.ts";
import { createIsolate } from "../../src/isolate/index.ts";
import { canvasTools } from "../../src/tools/canvas.ts";
import { call, decode } from "../pictures/harness.ts";

const isolate = createIsolate();
const records = new Keyv();
afterAll(() => isolate.close());
beforeEach(() => records.clear());

const tool = (verb: string) => canvasTools(isolate, records).find(({ name }) => name === `canvas_${verb}`) as Tool;
const canvas = (verb: string, args = {}, thread?: string) => call(tool(verb), { name: "Map", ...args }, thread);
const draw = (...operations: unknown[]) => canvas("draw", { width: 100, height: 100, operations });
const view = async () => decode((await canvas("view")).picture?.png);
const dot = { type: "circle", points: [[50, 50]], size: 10, fill: true };

it.each([
  '{"type":"pixel","points":[{"x":"50","y":50}]}',
  '{"type":"line","points":[[0,50],[100,50]],"fill":true}',
  '{"type":"rect","points":[[60,60],[40,40]],"fill":true}',
  '{"type":"circle","points":[[30,50]],"size":20,"width":6}',
  '{"type":"bezier","points":[[0,0],[50,100],[100,0]],"width":6}',
  '{"type":"blob","points":[[20,20],[80,20],[50,90]]}',
  '{"type":"text","points":[[40,40]],"text":"█","size":40}',
])("draws %s where it is told", async (operation) => {
  await draw({ ...JSON.parse(operation), color: "red" });
  const { at } = await view();
  expect([at(50, 50), at(95, 95)]).toEqual(["ff0000", "ffffff"]);
});

it("layers later calls on earlier ones, with alpha and polar points", async () => {
  await draw({ ...dot, color: "blue" });
  await draw({ ...dot, points: [[30, 90]], polar: true, alpha: 0.2 });
  const { at } = await view();
  expect([at(50, 50), at(50, 20)]).toEqual(["0000ff", "cccccc"]);
});

it.each([{ type: "star" }, { color: "blurple" }, { size: -1 }, { radius: 3 }, { points: [] }, { alpha: 2 }])(
  "refuses %j by its index and leaves the canvas as it was",
  async (mistake) => {
    await draw(dot);
    await expect(draw(dot, { ...dot, ...mistake })).rejects.toThrow("operations[1]");
    expect(JSON.parse((await canvas("read")).output ?? "")).toEqual([dot]);
  },
);

it("lists, clears and deletes a thread's own canvases", async () => {
  await draw(dot);
  expect((await canvas("view", { name: " MAP" })).picture).toMatchObject({ name: "canvas-map.png", forModel: true });
  await expect(canvas("view", {}, "another")).rejects.toThrow("no canvas named");
  await canvas("clear");
  expect((await canvas("list")).text).toContain("map (100×100, 0 operations)");
  await canvas("delete");
  expect((await canvas("list")).text).toContain("no canvases");
});

it("refuses what is past its limits", async () => {
  await expect(canvas("draw", { width: 1e5, operations: [] })).rejects.toThrow("1 to 1568");
  await expect(draw(...Array(2001).fill(dot))).rejects.toThrow("at most 2000");
  for (let index = 0; index < 20; index++) await canvas("draw", { name: `c${index}`, operations: [] });
  await expect(draw(dot)).rejects.toThrow("at most 20 canvases");
});
