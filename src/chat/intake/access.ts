import type { Person, Place } from "../../core/thread/place.ts";
import { allowsServer, type Member } from "../platform.ts";

/** Lists of ids. An empty list of users, channels or servers lets everyone in. */
export interface Access {
  users: string[];
  channels: string[];
  servers: string[];
  approvers: string[];
  runsPerHour: number;
}

/** Whoever sits at the terminal is the operator. */
export const OPEN_ACCESS: Access = {
  users: [],
  channels: [],
  servers: [],
  approvers: [],
  runsPerHour: Number.POSITIVE_INFINITY,
};

export function allowsChannel(allowed: string[], place: Place): boolean {
  const names = [place.channel, place.visibility === "direct" ? "dm" : undefined];
  return allowed.length === 0 || allowed.some((id) => names.includes(id));
}

export function mayUse(access: Access, member: Member, place: Place): boolean {
  return isAllowedPlace(access, place) && isAllowedUser(access, member);
}

export function isAllowedUser(access: Access, member: Member): boolean {
  return access.users.length === 0 || isListed(access.users, member);
}

export function isAllowedPlace(access: Access, place: Place): boolean {
  // A Discord DM is in no server. The platform admits only the members of allowed servers to one.
  if (place.server && !allowsServer(access.servers, place.server)) return false;
  return allowsChannel(access.channels, place);
}

export function mayApprove(access: Access, member: Member, owner: Person): boolean {
  return access.approvers.length ? isListed(access.approvers, member) : member.id === owner.id;
}

function isListed(ids: string[], { id, roles }: Member): boolean {
  return ids.some((listed) => listed === id || roles.includes(listed));
}

/** Roles change, so they are checked when a person acts and are never journalled. */
export function personOf({ id, name, timezone }: Member): Person {
  return { id, name, ...(timezone && { timezone }) };
}
