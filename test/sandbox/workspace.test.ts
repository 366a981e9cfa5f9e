import { existsSync, mkdirSync, readdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import { openSandbox, scratchFolder } from "./open.ts";

describe("a workspace", () => {
  it("writes, reads and lists by one spelling of a path, and keeps a script executable", async () => {
    const { run, read, write, workspace, folder } = await openSandbox("host");
    const info = await write("/workspace/./out/é.sh", "one");
    await run("chmod +x out/*; mkdir -p .git venv; touch .env .git/x venv/x");
    expect(await workspace.list("a")).toEqual([{ ...info, path: "out/é.sh", size: 3 }]);
    await write("out/../out/é.sh", "two");
    expect(await read("out/é.sh")).toBe("two");
    expect(statSync(join(folder, "out/é.sh")).mode & 0o100).toBeTruthy();
    await workspace.remove("a");
    expect(await workspace.list("a")).toEqual([]);
  });

  it.each([
    ["../b/x", "outside the workspace"],
    ["/workspace/../x", "outside the workspace"],
    ["", "not a usable file name"],
    ["a\0b", "not a usable file name"],
    ["folder", "is a folder"],
    ["folder/file/x", "treats a file as a folder"],
    ["x".repeat(300), "too long"],
  ])("refuses the path %j", async (path, problem) => {
    const { read, write } = await openSandbox("host");
    await write("folder/file", "");
    await expect(read(path)).rejects.toThrow(problem);
    await expect(write(path, "")).rejects.toThrow(problem);
  });

  it("follows no symlink, and does not wait on a FIFO", async () => {
    const { run, read, write, list } = await openSandbox("host");
    const outside = scratchFolder();
    writeFileSync(join(outside, "secret"), "canary");
    await run(`ln -s ${outside} out; ln -s ${outside}/secret link; ln -s ${outside}/new dangling; mkfifo pipe`);
    for (const path of ["link", "dangling", "out/secret", "out/new/x"]) {
      await expect(read(path)).rejects.toThrow("symbolic link");
      await expect(write(path, "x")).rejects.toThrow("symbolic link");
    }
    await expect(read("pipe")).rejects.toThrow("not a regular file");
    await expect(read("gone")).rejects.toThrow("gone does not exist");
    expect([await list(), readdirSync(outside)]).toEqual([[], ["secret"]]);
  });

  it.runIf(process.platform === "linux")("stays inside while a folder and a symlink trade places", async () => {
    const { run, read, write, list, folder } = await openSandbox("host");
    const outside = scratchFolder();
    for (const name of ["file", "secret"]) writeFileSync(join(outside, name), "canary");
    await write("d/file", "inside");
    const swap = "rename 'd', 'real'; rename 'link', 'd'; nap; rename 'd', 'link'; rename 'real', 'd'; nap";
    const perl = `sub nap { select undef, undef, undef, 0.0001 } until (-e 'done') { ${swap} }`;
    const swapping = run(`ln -s ${outside} link; touch started; perl -e "${perl}"`);
    await eventually("the swapping to start", () => existsSync(join(folder, "started")));
    const seen = new Set<string>();
    for (let round = 0; round < 300; round++) {
      for (const found of [await read("d/file").catch(() => "refused"), ...(await list())]) seen.add(found);
    }
    for (let round = 0; round < 100; round++) await write("d/new", "x").catch(() => {});
    await write("done", "");
    await swapping;
    expect([...seen]).toEqual(expect.arrayContaining(["inside", "refused"]));
    expect([...seen].join()).not.toMatch(/canary|secret/);
    expect(readdirSync(outside)).toEqual(["file", "secret"]);
  });

  it("refuses what is too large, and keeps the old file", async () => {
    const { read, write, folder } = await openSandbox("host", { WORKSPACE_MB: "1" });
    await write("file", "x".repeat(900_000));
    await expect(write("more", "x".repeat(200_000))).rejects.toThrow("workspace's 1 MB");
    await expect(write("file", "y".repeat(1_100_000))).rejects.toThrow("workspace's 1 MB");
    expect(await read("file")).toHaveLength(900_000);
    truncateSync(join(folder, "file"), 2 ** 30);
    await expect(read("file")).rejects.toThrow("25 MB");
    expect((await write("file", "small")).size).toBe(5);
  });

  it("lists only the start of a huge tree, and counts empty files and hidden depths against the quota", async () => {
    const { run, list, folder } = await openSandbox("host", { WORKSPACE_MB: "1" });
    expect((await run("touch {1..2100}")).limits.join()).toContain("1 MB for the workspace");
    for (let name = 1; name <= 2100; name++) writeFileSync(join(folder, String(name)), "");
    expect(await list()).toHaveLength(2000);
    await run("rm *");
    mkdirSync(join(folder, "d/".repeat(80)), { recursive: true });
    expect((await run("true")).limits.join()).toContain("1 MB for the workspace");
    await eventually("the tree to go", async () => (await run("rm -rf d")).exitCode === 0);
  });
});
