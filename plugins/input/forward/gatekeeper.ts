// The server's side of the forward protocol's handshake.
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { decode, encode } from "@msgpack/msgpack";
import {
  ClientNetwork,
  clientNetworkParams,
  handshake,
  type Inbox,
  MessagePackScanner,
  param,
  peerAddress,
  SettingError,
  type Settings,
  sameSecret,
} from "../../../lib/index.ts";

const { digest, textOf } = handshake;

const securityParams = {
  self_hostname: param.name("What this router calls itself."),
  shared_key: param.string("The key that senders must have.").secret(),
  user_auth: param.boolean("Asks for a user's name and password too.").default(false),
  allow_anonymous_source: param.boolean("Admits senders that no `<client>` covers.").default(true),
  user: param
    .section("A user.", { username: param.name("The name."), password: param.string("The password.").secret() })
    .many(),
  client: param
    .section("A known sender, or a network of them.", {
      ...clientNetworkParams,
      shared_key: param.string("Its own key.").optional().secret(),
      users: param.list("The users that it may log in as; by default, any.").default(""),
    })
    .many(),
};

export const securitySection = param.section("Senders must prove that they have a key.", securityParams).optional();

type Security = Settings<typeof securityParams>;

/** What a stranger may cost before it has proved anything. */
const LONGEST_PING = 4096;
const PATIENCE_MS = 10_000;

export class Gatekeeper {
  private readonly clients: (Security["client"][number] & { readonly addresses: ClientNetwork })[];

  constructor(
    private readonly security: Security,
    private readonly keepalive: boolean,
  ) {
    if (security.user_auth && security.user.length === 0)
      throw new SettingError("user_auth", "user_auth needs users", "add a <user> section");
    if (!security.allow_anonymous_source && security.client.length === 0) {
      throw new SettingError("allow_anonymous_source", "nobody would be admitted", "add a <client> section");
    }
    this.clients = security.client.map((client) => ({ ...client, addresses: new ClientNetwork(client) }));
  }

  async start(): Promise<void> {
    for (const { addresses } of this.clients) await addresses.resolve();
  }

  /** Sends HELO. The result reads the PING off the inbox, says whether the sender is in, and throws if it never will be. */
  challenge(socket: Socket): (inbox: Inbox) => boolean {
    const nonce = randomBytes(16);
    const auth = this.security.user_auth ? randomBytes(16) : "";
    const scanner = new MessagePackScanner();
    const timer = setTimeout(() => socket.destroy(), PATIENCE_MS);
    let admitted = false;
    socket.once("close", () => clearTimeout(timer)).write(encode(["HELO", { nonce, auth, keepalive: this.keepalive }]));
    return (inbox) => {
      if (admitted) return true;
      const size = scanner.measure(inbox.source.view, inbox.start, inbox.end);
      if (Math.max(size, scanner.size) > LONGEST_PING)
        throw new Error("the sender did not answer the <security> handshake");
      if (size < 0) return false;
      const ping = decode(inbox.source.buffer.subarray(inbox.start, inbox.start + size), { rawStrings: true });
      const pong = this.judge(Array.isArray(ping) ? ping : [], peerAddress(socket), nonce, auth);
      socket.write(encode(["PONG", ...pong]));
      if (!pong[0]) throw new Error(`the <security> handshake failed: ${pong[1]}`);
      inbox.start += size;
      admitted = true;
      clearTimeout(timer);
      return true;
    };
  }

  private judge(
    ping: unknown[],
    address: string,
    nonce: Buffer,
    auth: unknown,
  ): [welcome: boolean, reason: string, ...proof: string[]] {
    const { security } = this;
    const [name, hostname, salt, proof, username, password] = ping;
    if (ping.length !== 6 || textOf(name) !== "PING") return [false, "invalid ping message", "", ""];
    const client = this.clients.find(({ addresses }) => addresses.has(address));
    if (!client && !security.allow_anonymous_source)
      return [false, `anonymous source host '${address}' denied`, "", ""];
    const key = client?.shared_key ?? security.shared_key;
    if (!sameSecret(textOf(proof), digest(salt, hostname, nonce, key))) return [false, "shared_key mismatch", "", ""];
    const allowed = security.user.filter(
      (user) => user.username === textOf(username) && (!client?.users.length || client.users.includes(user.username)),
    );
    if (
      security.user_auth &&
      !allowed.some((user) => sameSecret(textOf(password), digest(auth, username, user.password)))
    ) {
      return [false, "username/password mismatch", "", ""];
    }
    return [true, "", security.self_hostname, digest(salt, security.self_hostname, nonce, key)];
  }
}
