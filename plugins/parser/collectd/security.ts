// A signed packet starts with an HMAC of the rest. An encrypted one is a single part that holds the plain packet.
import { createDecipheriv, createHash, createHmac, timingSafeEqual } from "node:crypto";
import { BadInput } from "../../../lib/index.ts";
import { partAt, sizeOf } from "./parts.ts";

export const SECURITY_LEVELS = ["none", "sign", "encrypt"] as const;
type Passwords = ReadonlyMap<string, string>;

const [SIGNATURE, ENCRYPTION] = [0x200, 0x210];
const [HMAC_SIZE, IV_SIZE, CHECKSUM_SIZE] = [32, 16, 20];

/** Lines of `user: password`. */
export function readPasswords(text: string): Passwords {
  const lines = text.split("\n").map((line) => /^([^#:][^:]*):(.+)$/.exec(line.trim()));
  return new Map(lines.flatMap((line) => (line ? [[line[1]?.trim() ?? "", line[2]?.trim() ?? ""] as const] : [])));
}

function passwordOf(user: Buffer, passwords: Passwords): string {
  const password = passwords.get(user.toString());
  if (password === undefined) throw new BadInput("the collectd packet's user is not in authfile");
  return password;
}

function verify(body: Buffer, content: Buffer, passwords: Passwords): void {
  const user = body.subarray(HMAC_SIZE);
  const expected = createHmac("sha256", passwordOf(user, passwords)).update(user).update(content).digest();
  if (body.length < HMAC_SIZE || !timingSafeEqual(expected, body.subarray(0, HMAC_SIZE)))
    throw new BadInput("the collectd packet's signature is wrong");
}

function decrypt(body: Buffer, passwords: Passwords): Buffer {
  const ivAt = 2 + (body.length >= 2 ? body.readUint16BE() : 0);
  if (body.length < ivAt + IV_SIZE + CHECKSUM_SIZE) throw new BadInput("the encrypted collectd packet is cut short");
  const key = createHash("sha256")
    .update(passwordOf(body.subarray(2, ivAt), passwords))
    .digest();
  const decipher = createDecipheriv("aes-256-ofb", key, body.subarray(ivAt, ivAt + IV_SIZE));
  const plain = decipher.update(body.subarray(ivAt + IV_SIZE));
  const content = plain.subarray(CHECKSUM_SIZE);
  if (!timingSafeEqual(createHash("sha1").update(content).digest(), plain.subarray(0, CHECKSUM_SIZE)))
    throw new BadInput("the collectd packet cannot be decrypted with its user's password");
  return content;
}

/** The plain parts of a packet that is protected at least as well as `level` asks. */
export function unwrap(packet: Buffer, level: (typeof SECURITY_LEVELS)[number], passwords: Passwords): Buffer {
  const first = partAt(packet, 0);
  const rest = packet.subarray(sizeOf(first));
  if (first.type === ENCRYPTION && rest.length > 0)
    throw new BadInput("plain parts follow an encrypted collectd packet");
  if (first.type === ENCRYPTION) return decrypt(first.body, passwords);
  const isSigned = first.type === SIGNATURE;
  if (level === "encrypt" || (level === "sign" && !isSigned))
    throw new BadInput(`the collectd packet does not meet security_level ${level}`);
  if (isSigned && (level === "sign" || passwords.size > 0)) verify(first.body, rest, passwords);
  return packet;
}
