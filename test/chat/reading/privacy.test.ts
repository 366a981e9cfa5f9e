// The rule, through the real SDKs, against what each person could read by the platforms' own published arithmetic.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { OPEN_ACCESS } from "../../../src/chat/intake/access.ts";
import { privacyOf } from "../../../src/chat/reading/open.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { CHANNELS, GUILD, PEOPLE, ROLES } from "../../stand-ins/discord-guild.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import * as slack from "../../stand-ins/slack-workspace.ts";
import { connect } from "../connect.ts";

const [VIEW, HISTORY] = [1024n, 65_536n];
const RUNS = { seed: 7, numRuns: 100 };
const mostly = <Value>(usual: Value, other: fc.Arbitrary<Value>) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, { arbitrary: other, weight: 2 });

describe("nothing reaches a wider audience than it had", () => {
  it("on Discord, over random roles, overwrites, threads and askers", async () => {
    const { chat, platform } = await connect(await startDiscord());
    const [ana, ben] = [PEOPLE.ana.user.id, PEOPLE.ben.user.id];
    const roles = [ROLES.reviewers, ROLES.helpers];
    const bits = fc.constantFrom(0n, VIEW, HISTORY, VIEW | HISTORY);
    const overwrite = fc.record({ id: fc.constantFrom(GUILD, ...roles, ana, ben), allow: bits, deny: bits });
    const channel = mostly([], fc.uniqueArray(overwrite, { selector: ({ id }) => id, minLength: 1 }));
    const location = fc
      .record({
        channel: fc.constantFrom(CHANNELS.general, CHANNELS.other),
        thread: fc.constantFrom("1", "2", undefined),
        privateThread: mostly(false, fc.boolean()),
      })
      .map((one) => ({ ...one, thread: one.privateThread ? `9${one.thread}` : one.thread }));
    const server = fc.record({
      everyone: mostly(VIEW | HISTORY, bits),
      granted: fc.tuple(bits, bits),
      general: channel,
      other: channel,
    });
    const verdicts = { allowed: 0, across: 0, refused: 0 };

    await fc.assert(
      fc.asyncProperty(
        server,
        fc.subarray(roles),
        fc.constantFrom(ana, ben),
        fc.array(fc.tuple(location, location), { minLength: 2, maxLength: 2 }),
        async (given, held, asker, pairs) => {
          const overwritesOf = (id: string) => (id === CHANNELS.general ? given.general : given.other);
          for (const role of chat.guild.roles)
            role.permissions = String(
              role.id === GUILD ? given.everyone : (given.granted[roles.indexOf(role.id)] ?? 0n),
            );
          for (const id of [CHANNELS.general, CHANNELS.other]) {
            const permission_overwrites = overwritesOf(id).map((one) => ({
              id: one.id,
              type: Number([ana, ben].includes(one.id)),
              allow: String(one.allow),
              deny: String(one.deny),
            }));
            Object.assign(chat.guild.channels.get(id), { permission_overwrites });
          }
          chat.guild.rolesOf.set(asker, held);

          function can(person: string, own: string[], id: string, needed: bigint) {
            let has = own.reduce((all, role) => all | given.granted[roles.indexOf(role)], given.everyone);
            for (const layer of [[GUILD], own, [person]]) {
              const applying = overwritesOf(id).filter((one) => layer.includes(one.id));
              has &= ~applying.reduce((all, one) => all | one.deny, 0n);
              has |= applying.reduce((all, one) => all | one.allow, 0n);
            }
            return (has & needed) === needed;
          }
          // Anyone may hold any set of roles.
          const people = [ana, ben, "another"].flatMap((id) =>
            [[], [roles[0]], [roles[1]], roles].map((own) => ({ id, own })),
          );

          for (const [from, to] of pairs) {
            const place = { platform: "discord", server: GUILD, visibility: "public", ...to } as const;
            if (!(await privacyOf({ platforms: [platform], access: OPEN_ACCESS })({ place, asker })(from))) {
              verdicts.refused++;
              continue;
            }
            if (from.thread && from.channel === to.channel && from.thread === to.thread) continue;
            verdicts.allowed++;
            verdicts.across += Number(from.channel !== to.channel);
            expect(from.privateThread).toBe(false);
            expect(can(asker, held, from.channel, VIEW | HISTORY)).toBe(true);
            for (const { id, own } of people)
              if (can(id, own, to.channel, VIEW)) expect(can(id, own, from.channel, VIEW | HISTORY)).toBe(true);
          }
        },
      ),
      RUNS,
    );
    for (const count of Object.values(verdicts)) expect(count).toBeGreaterThan(15);
  });

  it("on Slack, over random members, guests, shared channels and askers", async () => {
    const { chat, platform } = await connect(await startSlack());
    const { ana, ben, bot } = slack.USERS;
    const crowd = Array.from({ length: 25 }, (_, n) => `U0CROWD${n}`);
    const kind = mostly(
      {},
      fc.constantFrom<object>({}, { is_restricted: true }, { is_ultra_restricted: true }, { team_id: "T0ELSEWHERE" }),
    );
    const channel = fc.record({
      traits: mostly(
        {},
        fc.constantFrom<object>({ is_private: true }, { is_ext_shared: true }, { is_private: true, is_mpim: true }),
      ),
      members: fc.tuple(fc.subarray([ana, ben]), fc.constantFrom([], [], crowd)).map((lists) => lists.flat()),
    });
    const ids = [slack.CHANNELS.general, slack.CHANNELS.other];
    const id = fc.constantFrom(...ids, slack.directChannel(ana));
    const verdicts = { across: 0, refused: 0 };

    await fc.assert(
      fc.asyncProperty(
        fc.tuple(kind, kind, kind),
        fc.tuple(channel, channel),
        fc.constantFrom(ana, ben),
        fc.constantFrom(...ids, ...ids, slack.directChannel(ana)),
        id,
        async (kinds, channels, asker, from, to) => {
          for (const [at, person] of [ana, ben, crowd[7]].entries()) chat.traits[person] = kinds[at];
          for (const [at, { traits, members }] of channels.entries())
            [chat.traits[ids[at]], chat.members[ids[at]]] = [traits, [bot, ...members]];
          function can(person: string, where: string) {
            const { traits = { is_im: true }, members = [ana] } = channels[ids.indexOf(where)] ?? {};
            const [isFull, isOpen] = [chat.traits[person] ?? {}, traits].map((some) => Object.keys(some).length === 0);
            return members.includes(person) || (isFull && (isOpen || "is_ext_shared" in traits));
          }
          const place = {
            platform: "slack",
            server: slack.TEAM,
            channel: to,
            thread: "1.000000",
            visibility: "public",
          } as const;
          if (!(await privacyOf({ platforms: [platform], access: OPEN_ACCESS })({ place, asker })({ channel: from })))
            return void verdicts.refused++;
          verdicts.across += Number(from !== to);
          expect(can(asker, from)).toBe(true);
          for (const person of [ana, ben, ...crowd, "U0ANOTHER"])
            if (can(person, to)) expect(can(person, from)).toBe(true);
        },
      ),
      { ...RUNS, numRuns: 200 },
    );
    for (const count of Object.values(verdicts)) expect(count).toBeGreaterThan(15);
  });
});
