import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import { createGuard, isPublicAddress } from "../../src/http/guard.ts";

// Nothing here opens a connection or asks a real resolver.
const resolver =
  (...addresses: string[]) =>
  async () =>
    addresses.map((address) => ({ address }));

describe("isPublicAddress", () => {
  test.each(["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8"])("%s is public", (address) => {
    expect(isPublicAddress(address)).toBe(true);
  });

  test.each(
    `0.0.0.0 127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 ::7f00:1 fe80::1%eth0 fd00:ec2::254 64:ff9b::7f00:1 2002:7f00:1:: 2001::1 example.com 134744072`.split(
      /\s+/,
    ),
  )("%s is not", (address) => {
    expect(isPublicAddress(address)).toBe(false);
  });

  test("an IPv4 address gets the same verdict when mapped into IPv6", () => {
    const same = fc.property(fc.ipV4(), (ip) => isPublicAddress(ip) === isPublicAddress(`::ffff:${ip}`));
    fc.assert(same, { seed: 1 });
  });
});

describe("the guard", () => {
  test("gives the address that it checked, IPv4 first", async () => {
    expect(await createGuard([], resolver("2606:4700::1111", "8.8.8.8")).resolve("a.test", 443)).toBe("8.8.8.8");
    expect(await createGuard([], resolver()).resolve("[2606:4700::1111]", 443)).toBe("2606:4700::1111");
  });

  test.each(["127.1", "2130706433", "0x7f000001", "0177.0.0.1", "::1", "[::ffff:127.0.0.1]"])(
    "refuses loopback written as %s",
    async (host) => {
      await expect(createGuard([], resolver("8.8.8.8")).resolve(host, 80)).rejects.toThrow("ALLOW_PRIVATE_HOSTS");
    },
  );

  test("refuses a name with one private address among public ones, and says what to set", async () => {
    const refusal = createGuard([], resolver("8.8.8.8", "10.0.0.1")).resolve("a.test", 81);
    await expect(refusal).rejects.toThrow("add a.test:81 to ALLOW_PRIVATE_HOSTS");
    await expect(refusal).rejects.toBeInstanceOf(UserError);
  });

  test.each([
    ["Wiki.test", "wiki.test.", 8080, true],
    ["wiki.test:80", "wiki.test", 80, true],
    ["wiki.test:80", "wiki.test", 81, false],
    ["wiki.test", "other.wiki.test", 80, false],
    ["https://wiki.test/home", "wiki.test", 443, true],
    ["https://wiki.test/home", "wiki.test", 22, false],
    ["::1", "[::1]", 80, true],
    ["[::1]:80", "::1", 81, false],
  ])("with %s allowed, %s on port %i passes: %s", async (entry, host, port, passes) => {
    const [outcome] = await Promise.allSettled([createGuard([entry], resolver("10.0.0.1")).resolve(host, port)]);
    expect(outcome.status).toBe(passes ? "fulfilled" : "rejected");
  });

  test.each(["*.test", "10.0.0.0/8", "a:b"])("the entry %s is refused, not misread", (entry) => {
    expect(() => createGuard([entry])).toThrow("host or host:port");
  });

  test("an unknown name is reported as such", async () => {
    const guard = createGuard([], () => Promise.reject(new Error("ENOTFOUND")));
    await expect(guard.resolve("a.test", 80)).rejects.toThrow("a.test was not found");
  });
});

test("tells a name server's silence from a name that does not exist", async () => {
  const failing = (code: string) => createGuard([], () => Promise.reject(Object.assign(new Error(code), { code })));
  await expect(failing("EAI_AGAIN").resolve("a.test", 80)).rejects.toThrow("may work later");
  await expect(failing("ENOTFOUND").resolve("a.test", 80)).rejects.toThrow("was not found");
});
