// Keeps each container's metadata up to date, ready to be copied into records.
import { type Context, deferred, milliseconds, type Packed, pack, unlessAborted } from "../../../lib/index.ts";
import { Api, type ApiObject } from "./api.ts";
import { Catalogue } from "./catalogue.ts";
import { type Names, type Pod, readNamespace, readPod, recordOf } from "./metadata.ts";
import type { MetadataSettings } from "./params.ts";

/** One container's events. */
export class Source {
  record: Packed;
  pod: Pod | null | undefined;
  namespace: ReturnType<typeof readNamespace> | null | undefined;
  /** The `version` of the cluster that `record` was last checked against. */
  version = -1;

  constructor(
    readonly key: string,
    readonly names: Names,
    settings: MetadataSettings,
  ) {
    this.record = pack.prepack(recordOf(names, undefined, undefined, settings));
  }
}

/** Names come from events and go into paths, so only those that Kubernetes allows are asked about. */
const OBJECT_NAME = /^[a-z0-9][-a-z0-9.]{0,252}$/;
const START_WAIT_SECONDS = 1;

export class Cluster {
  readonly api: Api;
  private readonly pods: Catalogue<Pod>;
  private readonly namespaces: Catalogue<ReturnType<typeof readNamespace>> | undefined;
  private version = 0;

  constructor(
    url: string,
    private readonly settings: MetadataSettings,
    context: Context,
  ) {
    const node = process.env.K8S_NODE_NAME?.trim();
    const changed = () => this.version++;
    const pods = {
      plural: "pods",
      fieldSelector: node && `spec.nodeName=${node}`,
      read: (object: ApiObject) => readPod(object, settings, url),
    };
    const namespaces = { plural: "namespaces", read: (object: ApiObject) => readNamespace(object, settings) };
    this.api = new Api(url, settings, context.log);
    this.pods = new Catalogue(pods, this.api, settings, context, changed);
    if (!settings.skip_namespace_metadata)
      this.namespaces = new Catalogue(namespaces, this.api, settings, context, changed);
    // So that busy sources notice when a lookup is due.
    context.every(1, changed);
  }

  /** Gives the first lists a moment, as a backlog would otherwise be held for each of its pods. */
  async start(): Promise<void> {
    if (!this.settings.watch) return;
    const lists = [this.pods, this.namespaces].map((catalogue) => {
      const listed = deferred();
      catalogue?.follow(listed.resolve);
      return catalogue && listed.promise;
    });
    await unlessAborted(Promise.all(lists), AbortSignal.timeout(milliseconds(START_WAIT_SECONDS)));
  }

  /** For a source that is new: a promise of the answers that its events should wait for, if there are any. */
  meet({ names }: Source): Promise<unknown> | undefined {
    if (!isAskable(names)) return undefined;
    const pod = this.pods.get(names.pod, names.namespace);
    // A pod that does not list this container may be an earlier one of the same name.
    const id = pod?.containers.get(names.container)?.id;
    const sure = pod && (names.podId ? pod.id === names.podId : id === names.containerId);
    const answers = [
      sure ? undefined : this.pods.refresh(names.pod, names.namespace, true),
      this.namespaces?.get(names.namespace) ? undefined : this.namespaces?.refresh(names.namespace, undefined, true),
    ];
    return answers.some(Boolean) ? Promise.all(answers) : undefined;
  }

  update(source: Source): void {
    const { names } = source;
    if (source.version === this.version || !isAskable(names)) return;
    source.version = this.version;
    this.pods.refresh(names.pod, names.namespace);
    this.namespaces?.refresh(names.namespace);
    const pod = ownPod(source, this.pods.get(names.pod, names.namespace));
    const named = this.namespaces?.get(names.namespace);
    const namespace = named === undefined ? source.namespace : named;
    if (pod === source.pod && namespace === source.namespace) return;
    Object.assign(source, { pod, namespace, record: pack.prepack(recordOf(names, pod, namespace, this.settings)) });
  }
}

const isAskable = ({ pod, namespace }: Names) => OBJECT_NAME.test(pod) && OBJECT_NAME.test(namespace);

/** A container stays with its own pod when another takes that pod's name. */
function ownPod({ names, pod: known }: Source, named: Pod | null | undefined): Pod | null | undefined {
  if (!named) return known ?? named;
  if (names.containerId && named.containers.get(names.container)?.id === names.containerId) return named;
  // A static pod's folder is named by a hash, which is not the id of its mirror in the API.
  const id = names.podId?.includes("-") ? names.podId : known?.id;
  return id === undefined || id === named.id ? named : (known ?? null);
}
