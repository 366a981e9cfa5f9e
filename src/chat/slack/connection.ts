import type { RequestListener } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { HTTPReceiver, type Receiver, SocketModeReceiver } from "@slack/bolt";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import { httpClient } from "../../http/index.ts";
import type { Settings } from "../../settings/index.ts";
import { clientOptions, sdkLogger, startError } from "./client.ts";

/** How events arrive. */
export interface Connection {
  receiver: Receiver;
  open(): Promise<void>;
  close(): Promise<void>;
  isOpen(): boolean;
  handleRequest?: RequestListener;
}

/** `onGap` is called when a socket opens after a time with none. */
export function socketConnection(settings: Settings, onGap: () => void, log: Log): Connection {
  const http = httpClient(settings);
  // The SDK's own reconnection gives up with an unhandled rejection, and retries a token of the wrong kind for ever.
  const receiver = new SocketModeReceiver({
    appToken: settings.SLACK_APP_TOKEN ?? "",
    autoReconnectEnabled: false,
    // Given no dispatcher, the SDK keeps hold of the socket, and can close a dead one sooner.
    dispatcher: http.proxyFor(settings.SLACK_API_URL) ? http.dispatcher : undefined,
    logger: sdkLogger(log),
    installerOptions: { clientOptions: clientOptions(settings, log) },
  });
  const { client } = receiver;
  const closing = new AbortController();
  let [isOpen, isRenewing] = [false, false];

  async function connect(): Promise<void> {
    await client.start().catch((error: unknown) => {
      throw startError("SLACK_APP_TOKEN", error);
    });
    if (!isOpen) onGap();
    isOpen = true;
  }

  async function renew(): Promise<void> {
    if (isRenewing) return;
    isRenewing = true;
    for (let waitMs = 50; isRenewing && !closing.signal.aborted; waitMs = Math.min(waitMs * 4, 60_000)) {
      try {
        await sleep(waitMs, undefined, { signal: closing.signal });
        await connect();
        isRenewing = false;
      } catch (error) {
        if (!closing.signal.aborted)
          log.warn({ error: messageOf(error) }, "Could not reconnect to Slack; trying again");
      }
    }
  }

  // Slack asks for a new socket every few hours. The SDK would close the old one first, so that request is taken here.
  const listeners = client.listeners("ws_message");
  client.removeAllListeners("ws_message").on("ws_message", (frame: unknown, isBinary: boolean, socket: unknown) => {
    if (isOpen && socket === client.websocket && asksForRefresh(frame)) void renew();
    else for (const listener of listeners) listener(frame, isBinary, socket);
  });

  async function open(): Promise<void> {
    await connect();
    client.on("disconnected", () => {
      isOpen = false;
      void renew();
    });
  }

  return {
    receiver,
    open,
    isOpen: () => isOpen,
    async close() {
      closing.abort();
      await receiver.stop();
    },
  };
}

function asksForRefresh(frame: unknown): boolean {
  try {
    const { type, reason } = JSON.parse(String(frame));
    return type === "disconnect" && (reason === "warning" || reason === "refresh_requested");
  } catch {
    return false;
  }
}

export function httpConnection(signingSecret: string, log: Log): Connection {
  // Only a warning tells the operator that requests are being refused for their signature.
  const warn = (...parts: unknown[]): void => log.warn({}, `Slack request: ${parts.join(" ")}`);
  const receiver = new HTTPReceiver({ signingSecret, logger: { ...sdkLogger(log), warn } });
  let accepting = false;
  return {
    receiver,
    isOpen: () => accepting,
    async open() {
      accepting = true;
    },
    async close() {
      accepting = false;
    },
    handleRequest(request, response) {
      try {
        // Slack sends a refused event again later.
        if (accepting) receiver.requestListener(request, response);
        else response.writeHead(503).end();
      } catch {
        // Bolt throws for any method or path but its own.
        response.writeHead(404).end();
      }
    },
  };
}
