import { randomBytes } from "node:crypto";
import { encode } from "@msgpack/msgpack";
import { handshake, sameSecret } from "../../../lib/index.ts";
import type { Link } from "./link.ts";
import type { ForwardSettings, ServerSettings } from "./params.ts";

const { bytesOf, digest, textOf } = handshake;

async function expect(link: Link, name: string, seconds: number): Promise<unknown[]> {
  const message = await link.receive(seconds, `${name}, so the receiver may have no <security> section`);
  if (!Array.isArray(message) || textOf(message[0]) !== name)
    throw new Error(`the receiver did not answer with ${name}`);
  return message.slice(1);
}

/** The client's side of the handshake, if there is a `<security>` section. */
export async function logIn(
  link: Link,
  server: ServerSettings,
  { security, connect_timeout }: ForwardSettings,
): Promise<void> {
  if (!security) return;
  const { self_hostname } = security;
  const key = server.shared_key ?? security.shared_key;
  const [options] = await expect(link, "HELO", connect_timeout);
  const { nonce, auth } = Object(options) as { nonce?: unknown; auth?: unknown };
  const salt = randomBytes(16).toString("hex");
  const user = bytesOf(auth).length > 0 ? [server.username, digest(auth, server.username, server.password)] : ["", ""];
  await link.send(
    [encode(["PING", self_hostname, salt, digest(salt, self_hostname, nonce, key), ...user])],
    connect_timeout,
  );
  const [welcome, reason, hostname, proof] = await expect(link, "PONG", connect_timeout);
  if (welcome !== true) throw new Error(`the receiver refused the handshake: ${textOf(reason).slice(0, 200)}`);
  // Under our own name, our own proof sent back would pass.
  if (textOf(hostname) === self_hostname)
    throw new Error("the receiver has the same self_hostname; each side needs its own");
  if (!sameSecret(textOf(proof), digest(salt, hostname, nonce, key)))
    throw new Error("the receiver does not have the shared_key");
}
