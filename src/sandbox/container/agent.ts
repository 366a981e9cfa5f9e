// The container's first process, and the frames that it exchanges with the bot over the engine's stdin and stdout.
// A socket of the host does not reach into the virtual machine of Docker Desktop or Podman, but these two streams do.
import { CAPS, PROXY_PORT } from "../guarded.ts";

/** A frame is a channel (4 bytes), a length (2 bytes) and data. Each higher channel is a connection to the proxy. */
export const CHANNELS = { status: 0, stdout: 1, stderr: 2 };
const HEADER_BYTES = 6;
const MAX_DATA_BYTES = 0xffff;

/** The first line of the agent's input, as JSON. A command line on Windows would be too short for it. */
export interface Task {
  command: string;
  env: Record<string, string>;
  online: boolean;
  seconds: number;
}

/**
 * The container ends with this process, which ends with the command, with its stdin, or at its own deadline.
 * As process 1, it cannot be killed by the command, and it must reap orphans. An empty frame opens or ends a channel.
 */
export const AGENT = `
import asyncio, contextlib, itertools, json, os, resource, struct, subprocess, sys

HEADER = struct.Struct(">IH")
clients, channels = {}, itertools.count(${CHANNELS.stderr + 1})

def send(channel, data=b""):
    try:
        sys.stdout.buffer.write(HEADER.pack(channel, len(data)) + data)
        sys.stdout.buffer.flush()
    except OSError:
        os._exit(1)

async def serve(reader, writer):
    channel = next(channels)
    clients[channel] = writer
    send(channel)
    with contextlib.suppress(OSError):
        while data := await reader.read(${MAX_DATA_BYTES}):
            send(channel, data)
    send(channel)

async def receive(stdin):
    try:
        while True:
            channel, size = HEADER.unpack(await stdin.readexactly(HEADER.size))
            if size: clients[channel].write(await stdin.readexactly(size))
            else: clients.pop(channel).close()
    finally:
        os._exit(1)

def relay(channel, pipe):
    with contextlib.suppress(BlockingIOError):
        if data := os.read(pipe.fileno(), ${MAX_DATA_BYTES}): send(channel, data)
        else: asyncio.get_running_loop().remove_reader(pipe)

def exit_code(child):
    while (ended := os.wait())[0] != child.pid: pass
    return os.WEXITSTATUS(ended[1]) if os.WIFEXITED(ended[1]) else 128 + os.WTERMSIG(ended[1])

async def main():
    loop, stdin = asyncio.get_running_loop(), asyncio.StreamReader(limit=2**20)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdin), sys.stdin)
    task = json.loads(await stdin.readline())
    loop.call_later(task["seconds"], os._exit, 1)
    receiving = loop.create_task(receive(stdin))
    if task["online"]: server = await asyncio.start_server(serve, "127.0.0.1", ${PROXY_PORT})
    resource.setrlimit(resource.RLIMIT_FSIZE, (${CAPS.fileMb} * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    env = {name: value for name, value in os.environ.items() if value}
    env.update(task["env"], PATH=env.get("PATH", os.defpath) + ":/workspace/.local/bin")
    child = subprocess.Popen(["bash", "-c", "--", task["command"].encode(errors="replace")], env=env,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
    send(${CHANNELS.status})
    outputs = [(${CHANNELS.stdout}, child.stdout), (${CHANNELS.stderr}, child.stderr)]
    for channel, pipe in outputs:
        os.set_blocking(pipe.fileno(), False)
        loop.add_reader(pipe, relay, channel, pipe)
    code = await loop.run_in_executor(None, exit_code, child)
    # A background process may keep a pipe open, so read only as much as one can hold.
    for output in outputs * 17: relay(*output)
    send(${CHANNELS.status}, bytes([code]))
    os._exit(0)

asyncio.run(main())
`;

/** Empty data gives one empty frame. */
export function framesOf(channel: number, data: Buffer = Buffer.alloc(0)): Buffer {
  const part = data.subarray(0, MAX_DATA_BYTES);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(channel);
  header.writeUInt16BE(part.length, 4);
  const rest = data.subarray(part.length);
  return Buffer.concat([header, part, ...(rest.length > 0 ? [framesOf(channel, rest)] : [])]);
}

export async function* readFrames(stream: AsyncIterable<Buffer>): AsyncGenerator<[channel: number, data: Buffer]> {
  let unread = Buffer.alloc(0);
  for await (const chunk of stream) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + unread.readUInt16BE(4);
      if (unread.length < end) break;
      yield [unread.readUInt32BE(), unread.subarray(HEADER_BYTES, end)];
      unread = unread.subarray(end);
    }
  }
}
