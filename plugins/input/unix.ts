import { once } from "node:events";
import { chmod, lstat, mkdir, rm } from "node:fs/promises";
import net from "node:net";
import { dirname, resolve } from "node:path";
import { BadInput, defineInput, ignore, loadLines, param, TcpServer } from "../../lib/index.ts";
import { Connection } from "./forward/connection.ts";
import { params as forwardParams } from "./forward/params.ts";

/** The system cuts a longer path short without a word. */
const LONGEST_PATH = process.platform === "linux" ? 107 : 103;

function readPath(text: string): string {
  const path = resolve(text);
  if (Buffer.byteLength(path) > LONGEST_PATH)
    throw new BadInput(`a socket's whole path may have ${LONGEST_PATH} bytes`);
  return path;
}

/** A router that was killed leaves its socket behind. One that something listens on stays, as does any other file. */
async function removeIfStale(path: string): Promise<void> {
  if (!(await lstat(path).catch(ignore))?.isSocket()) return;
  const probe = net.connect(path);
  await once(probe, "connect").catch((error: NodeJS.ErrnoException) =>
    error.code === "ECONNREFUSED" ? rm(path) : undefined,
  );
  probe.destroy();
}

const { backlog, max_connections, idle_timeout, chunk_size_limit, decompression_size_limit } = forwardParams;

export default defineInput({
  type: "unix",
  summary: "Takes events on a Unix socket, in the forward protocol or as lines to parse.",
  params: {
    path: param.name("The socket.").map(readPath).default("/var/run/fluent/fluent.sock"),
    permission: param.mode("The socket's mode. Only those who may write to it can connect.").optional(),
    tag: param.name("Replaces the sender's tag. With `<parse>`, it is `unix` by default.").optional(),
    parse: param.parser("With this, senders write lines, and not the forward protocol.").optional(),
    backlog,
    max_connections,
    idle_timeout,
    chunk_size_limit,
    decompression_size_limit,
  },
  async open(settings, context) {
    const { path, permission, parse, tag = "unix" } = settings;
    context.claim("path", path);
    const feed = parse && new (await loadLines()).LineFeed(context, { parser: parse });
    const server = new TcpServer({ ...settings, bind: path, port: 0 }, context.log, (socket) =>
      feed ? feed.read(socket, { tag }) : new Connection(socket, settings, context).serve(undefined),
    );
    return {
      async start() {
        await mkdir(dirname(path), { recursive: true, mode: context.folderMode ?? 0o755 });
        await removeIfStale(path);
        await server.start();
        if (permission !== undefined) await chmod(path, permission);
      },
      close: () => server.close(),
    };
  },
});
