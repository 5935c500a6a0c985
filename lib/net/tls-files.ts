import { readFileSync, statSync } from "node:fs";
import type { SecureVersion } from "node:tls";
import type { Log } from "../base/log.ts";
import { param } from "../config/params.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";

/** A TLS version as Fluentd and its plugins spell it: `TLSv1_2`, `TLS1_3`, `TLSv1.2`. */
export function tlsVersion(description: string) {
  return param.custom("TLSv1_1 | TLSv1_2 | TLSv1_3", description, (text): SecureVersion => {
    const minor = /^:?TLSv?1(?:[._]([123]))?$/i.exec(text.trim());
    if (!minor) throw new BadInput("it must be TLSv1_1, TLSv1_2 or TLSv1_3");
    return minor[1] ? (`TLSv1.${minor[1]}` as SecureVersion) : "TLSv1";
  });
}

export const readIfNamed = (path: string | undefined): Buffer | undefined => (path ? readFileSync(path) : undefined);

const CHECK_EVERY_MS = 1000;

/** Something made from certificate files, and made again when they change. */
export class Renewable<Made> {
  private made: Made | undefined;
  private stamp = "";
  private checkedAt = 0;

  constructor(
    private readonly paths: readonly (string | undefined)[],
    private readonly make: () => Made,
    private readonly log: Log,
  ) {}

  /** Throws only if the files have never been good. A renewal that is faulty or half done leaves the old one in use. */
  get current(): Made {
    const now = performance.now();
    if (this.made !== undefined && now < this.checkedAt + CHECK_EVERY_MS) return this.made;
    this.checkedAt = now;
    try {
      const stamp = this.paths
        .flatMap((path) => (path ? statSync(path) : []))
        .map(({ ino, ctimeMs, size }) => `${ino} ${ctimeMs} ${size}`)
        .join();
      if (this.made !== undefined && stamp === this.stamp) return this.made;
      const renewed = this.made !== undefined;
      this.made = this.make();
      this.stamp = stamp;
      if (renewed) this.log.info("renewed certificate files are now in use");
    } catch (error) {
      if (this.made === undefined) throw new Error("the TLS certificate files cannot be used", { cause: error });
      this.log.warnRarely("changed certificate files cannot be used, so the old ones stay", {
        error: messageOf(error),
      });
    }
    return this.made;
  }
}
