import type { Params } from "../config/param.ts";
import type { Section } from "../config/tree.ts";

const HIDDEN = "xxxxxx";
const PLAIN_TYPE = /^(?:integer|float|bool|size|time|port|permissions|time zone|field)$| \| /;
const PLAIN_NAME = /^(?:@?(?:type|id|label|log_level)|tag|bind|host|path|pos_file|index_name|s3_bucket|collection)$/;

/**
 * A plugin's settings, fit to be served. A password can be in a command, a URL, a script or a misspelled parameter, so
 * free text is hidden unless its parameter is known to be harmless.
 */
export function shownConfig({ settings }: Section, params: Params): Record<string, string> {
  const shown = (name: string, text: string) => {
    const info = params[name]?.info;
    if (info?.secret) return false;
    return PLAIN_NAME.test(name) ? !/.@|\?|:\/\//.test(text) : PLAIN_TYPE.test(info?.type ?? "");
  };
  return Object.fromEntries(
    Array.from(settings, ([name, { text }]) => [name, shown(name, text ?? "") ? (text ?? "") : HIDDEN]),
  );
}
