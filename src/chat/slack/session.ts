import type { webApi } from "@slack/bolt";
import type { Place } from "../../core/thread/place.ts";
import type { Inbox } from "../platform.ts";
import type { Directory } from "./directory.ts";

export interface Identity {
  /** The bot's user id, as in mentions. */
  botId: string;
  team: string;
  /** Such as https://example.slack.com/ */
  teamUrl: string;
  /** On Enterprise Grid, the organisation that holds the workspace. */
  enterprise?: string;
}

/** What handling an event needs. */
export interface Session extends Identity {
  client: webApi.WebClient;
  directory: Directory;
  inbox: Inbox;
  takesDirect: boolean;
  /** Runs a channel's jobs one at a time, so that a slow look-up cannot reorder its events. */
  inOrder<Result>(channel: string, job: () => Promise<Result>): Promise<Result>;
}

/** Every way in asks this. It rejects when Slack does not say which organisation the person is from. */
export async function serves(session: Session, user: string, channel: string): Promise<boolean> {
  return (session.takesDirect || !channel.startsWith("D")) && session.directory.isColleague(user, channel, session);
}

export async function placeOf({ team, directory }: Session, channel: string, thread?: string): Promise<Place> {
  return {
    platform: "slack",
    server: team,
    channel,
    ...(thread && { thread }),
    ...(await directory.audience(channel, team)),
  };
}
