import { type Chunk, WriteFailure } from "../buffer/chunk.ts";
import type { Template } from "../buffer/template.ts";
import { SettingError } from "../config/problems.ts";

/** A URL with placeholders. A sender's text can neither change its host, unless to an allowed one, nor climb its path. */
export class UrlTemplate {
  /** From `user:password@`. */
  readonly credentials: { readonly username: string; readonly password: string } | undefined;
  /** The URL without credentials or query. */
  readonly identity: string;
  private readonly hostVaries: boolean;

  constructor(
    setting: string,
    private readonly template: Template,
    private readonly allowedHosts: readonly string[] = [],
  ) {
    const example = URL.parse(template.text.replace(/\$\{[^}]*\}/g, "1"));
    if (!example || !/^https?:$/.test(example.protocol))
      throw new SettingError(
        setting,
        `${setting} must be an http or https URL`,
        "write it as in http://example.com/path",
      );
    this.hostVaries = /^\w+:\/\/[^/?#]*\$\{/.test(template.text);
    if (this.hostVaries && allowedHosts.length === 0) {
      throw new SettingError(
        setting,
        "a placeholder in the host would let senders choose where events go",
        "list the hosts that it may lead to in allowed_hosts",
      );
    }
    const { username, password, origin, pathname } = example;
    this.credentials =
      username || password
        ? { username: decodeURIComponent(username), password: decodeURIComponent(password) }
        : undefined;
    this.identity = origin + pathname;
  }

  expand(chunk: Chunk): URL {
    const text = this.template.expand(chunk, (value) => encodeURIComponent(value));
    // Percent-encoding does not tame these: `%2e%2e` climbs too.
    const climbs = (url: string) => url.split(/[?#]/, 1)[0]?.match(/\/(?:\.|%2e){1,2}(?=\/|$)/gi)?.length ?? 0;
    const url = URL.parse(text);
    if (!url || climbs(text) > climbs(this.template.text))
      throw new WriteFailure("hopeless", "a tag or a field does not fit into the URL");
    if (this.hostVaries && !this.allowedHosts.includes(url.hostname) && !this.allowedHosts.includes(url.host)) {
      throw new WriteFailure("hopeless", `${url.host} is not in allowed_hosts`);
    }
    return url;
  }
}
