// What must be on the server before events are: index templates, lifecycle policies, write aliases and data streams.
import { readFile } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import {
  type HttpResponse,
  httpFailure,
  isSuccess,
  type Log,
  messageOf,
  toJson,
  type Value,
} from "../../../lib/index.ts";
import type { Cluster } from "./cluster.ts";
import { checkName, type Layout } from "./layout.ts";
import type { SearchSettings } from "./params.ts";

const USUAL_POLICY = '{"policy":{"phases":{"hot":{"actions":{"rollover":{"max_size":"50gb","max_age":"30d"}}}}}}';

const policyText = (policy: Value | undefined) =>
  policy instanceof Map && policy.size > 0 ? toJson(policy) : USUAL_POLICY;
const pathOf = (api: string, name: string) => `/${api}/${encodeURIComponent(checkName(name))}`;

/** The server is up, and says no. */
class SetupRefused extends Error {}

export class Setup {
  private readonly files = new Map<string, string>();
  private readonly steps: LRUCache<string, Promise<void>>;
  private refusals = 0;

  constructor(
    private readonly settings: SearchSettings,
    private readonly log: Log,
  ) {
    this.steps = new LRUCache({ max: 10_000, ttl: Math.ceil((settings.truncate_caches_interval ?? 0) * 1000) });
  }

  async readFiles(): Promise<void> {
    const { template_file, templates, customize_template } = this.settings;
    for (const path of [template_file, ...templates.map(([, file]) => file)]) {
      if (!path) continue;
      try {
        const text = new TextDecoder().decode(await readFile(path));
        if (path !== template_file || customize_template.length === 0) JSON.parse(text);
        this.files.set(path, text);
      } catch (error) {
        throw new Error(`the index template ${path} must be a JSON file in UTF-8: ${messageOf(error)}`);
      }
    }
  }

  /** Without `index`, does only what does not depend on it. Throws `BadInput` for a name that can never do. */
  async prepare(layout: Layout, index?: string): Promise<void> {
    const { settings } = this;
    const { cluster, names } = layout;
    for (const [name, file] of settings.templates)
      await this.once(cluster, `template ${name}`, () => this.putTemplate(cluster, name, this.files.get(file)));
    if (settings.data_stream_name) {
      const stream = names.data_stream_name.toLowerCase();
      return this.once(cluster, `stream ${stream}`, () => this.makeDataStream(layout, stream));
    }
    if (!names.template_name || !settings.template_file) return;
    if (!settings.enable_ilm) {
      const put = () => this.putTemplate(cluster, names.template_name, this.mainTemplate(layout));
      await this.once(cluster, `template ${names.template_name}`, put);
    }
    const alias = names.deflector_alias || index;
    if (alias && (settings.enable_ilm || settings.rollover_index))
      await this.once(cluster, `alias ${alias}`, () => this.makeWriteAlias(layout, alias));
  }

  /** A step that fails is tried again by the next write that needs it. */
  private once(cluster: Cluster, step: string, work: () => Promise<void>): Promise<void> {
    const { fail_on_putting_template_retry_exceed: insists, max_retry_putting_template: retries } = this.settings;
    const key = `${cluster.name} ${step}`;
    let done = this.steps.get(key);
    if (!done) {
      done = work().catch((error) => {
        if (error instanceof SetupRefused && !insists && this.refusals++ >= retries)
          return this.log.warn("events go on without what the server refuses", { error: error.message });
        this.steps.delete(key);
        throw error;
      });
      this.steps.set(key, done);
    }
    return done;
  }

  private async ask(cluster: Cluster, method: string, path: string, body?: string): Promise<HttpResponse> {
    const response = await cluster.request({ method, path, body });
    // Another router may have been quicker.
    const isFine = method === "GET" ? response.status === 404 : response.body.includes("already_exists_exception");
    if (isSuccess(response) || isFine) return response;
    throw new SetupRefused(`${method} ${path} failed: ${httpFailure(response).message}`);
  }

  private async exists(cluster: Cluster, path: string): Promise<boolean> {
    return isSuccess(await this.ask(cluster, "GET", path));
  }

  private async put(cluster: Cluster, path: string, body: string | undefined, overwrite = false): Promise<void> {
    if (!overwrite && (await this.exists(cluster, path))) return;
    await this.ask(cluster, "PUT", path, body);
    this.log.info("installed on the server", { path });
  }

  private putTemplate(cluster: Cluster, name: string, body: string | undefined): Promise<void> {
    const { use_legacy_template, template_overwrite } = this.settings;
    const path = pathOf(use_legacy_template ? "_template" : "_index_template", name);
    return this.put(cluster, path, body, template_overwrite);
  }

  /** `template_file`, after `customize_template`. */
  private mainTemplate({ names }: Layout): string {
    const { template_file = "", customize_template } = this.settings;
    return customize_template.reduce((text, [old], at) => {
      const stated = customize_template[at]?.[1];
      const value = names.replacements[at] as string;
      // What a placeholder has brought in is a sender's text, and must stay inside its JSON string.
      return text.replaceAll(old, () => (value === stated ? value : toJson(value).slice(1, -1)).toLowerCase());
    }, this.files.get(template_file) as string);
  }

  private async makeDataStream(layout: Layout, stream: string): Promise<void> {
    const { settings } = this;
    const { cluster, names } = layout;
    const template = pathOf("_index_template", (names.data_stream_template_name || `${stream}_template`).toLowerCase());
    const policy = settings.product === "elasticsearch" && (names.data_stream_ilm_name || `${stream}_policy`);
    const overwritesPolicy = settings.data_stream_ilm_policy_overwrite;
    const isSetUp =
      (await this.exists(cluster, pathOf("_data_stream", stream))) || (await this.exists(cluster, template));
    if (policy && (overwritesPolicy || !isSetUp))
      await this.put(
        cluster,
        pathOf("_ilm/policy", policy),
        policyText(settings.data_stream_ilm_policy),
        overwritesPolicy,
      );
    if (!isSetUp) {
      const usual = {
        index_patterns: [settings.data_stream_template_use_index_patterns_wildcard ? `${stream}*` : stream],
        // The server refuses two templates of one priority whose patterns overlap, as those of `app` and `apple` do.
        priority: stream.length,
        data_stream: {},
        ...(policy && { template: { settings: { "index.lifecycle.name": policy } } }),
      };
      await this.put(cluster, template, settings.template_file ? this.mainTemplate(layout) : toJson(usual), true);
    }
    // This fails where no template makes it a data stream. A bulk request would make a plain index instead.
    await this.put(cluster, pathOf("_data_stream", stream), undefined);
  }

  private async makeWriteAlias(layout: Layout, alias: string): Promise<void> {
    const { settings } = this;
    const { index_separator: separator, index_date_pattern: datePattern } = settings;
    const { cluster, names, datedPrefix } = layout;
    const application = names.application_name.toLowerCase();
    const isDated = datedPrefix !== undefined && alias.startsWith(datedPrefix);
    const stem = isDated
      ? datedPrefix + application + settings.logstash_prefix_separator + alias.slice(datedPrefix.length)
      : names.index_name.toLowerCase();
    if (settings.enable_ilm) {
      const policy = settings.ilm_policies?.get(names.ilm_policy_id) ?? settings.ilm_policy;
      await this.put(
        cluster,
        pathOf("_ilm/policy", names.ilm_policy_id),
        policyText(policy),
        settings.ilm_policy_overwrite,
      );
      await this.putTemplate(cluster, alias, this.withLifecycle(layout, stem, alias));
    }
    if (await this.exists(cluster, pathOf("_alias", alias))) return;
    const first = isDated ? stem : `${stem}${separator}${application}${datePattern && `-{${datePattern}}`}`;
    const body = toJson({ aliases: { [alias]: { is_write_index: true } } });
    await this.put(cluster, `/${encodeURIComponent(`<${first}-000001>`)}`, body, true);
  }

  /** `template_file`, turned to the indices behind one alias. A longer name gets a higher rank. */
  private withLifecycle(layout: Layout, stem: string, alias: string): string {
    const { index_separator: separator, use_legacy_template: isLegacy } = this.settings;
    const { template: inner, ...outer } = JSON.parse(this.mainTemplate(layout));
    const lifecycle = { "index.lifecycle.name": layout.names.ilm_policy_id, "index.lifecycle.rollover_alias": alias };
    const depth = stem.split(separator).length;
    return JSON.stringify({
      ...outer,
      index_patterns: [`${stem}${separator}*`],
      ...(isLegacy
        ? { order: (outer.order ?? 50) + depth, settings: { ...outer.settings, ...lifecycle } }
        : {
            priority: (outer.priority ?? 100) + depth,
            template: { ...inner, settings: { ...inner?.settings, ...lifecycle } },
          }),
    });
  }
}
