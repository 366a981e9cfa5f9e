import type { RequestListener } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { HTTPReceiver, type Receiver, SocketModeReceiver, type webApi } from "@slack/bolt";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import { sdkLogger, startError } from "./client.ts";

/** How events arrive. */
export interface Connection {
  receiver: Receiver;
  open(): Promise<void>;
  close(): Promise<void>;
  isOpen(): boolean;
  handleRequest?: RequestListener;
}

export function socketConnection(
  appToken: string,
  clientOptions: webApi.WebClientOptions,
  onOpen: () => void,
  log: Log,
): Connection {
  // The SDK's own reconnection gives up with an unhandled rejection, and retries a token of the wrong kind for ever.
  const receiver = new SocketModeReceiver({
    appToken,
    autoReconnectEnabled: false,
    logger: sdkLogger(log),
    installerOptions: { clientOptions },
  });
  const closing = new AbortController();
  let isOpen = false;

  async function open(): Promise<void> {
    await receiver.start().catch((error: unknown) => {
      throw startError("SLACK_APP_TOKEN", error);
    });
    receiver.client.once("disconnected", reconnect);
    isOpen = true;
    onOpen();
  }

  async function reconnect(): Promise<void> {
    isOpen = false;
    for (let waitMs = 50; !closing.signal.aborted; waitMs = Math.min(waitMs * 4, 60_000)) {
      try {
        await sleep(waitMs, undefined, { signal: closing.signal });
        return await open();
      } catch (error) {
        if (!closing.signal.aborted)
          log.warn({ error: messageOf(error) }, "Could not reconnect to Slack; trying again");
      }
    }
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
