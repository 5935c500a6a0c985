import { holdingParams, param, Regex, type Settings } from "../../../lib/index.ts";

const POD = "(?<pod_name>[a-z0-9][-a-z0-9.]*)";
const UNDER_PODS = String.raw`var\.log\.pods\.(?<namespace>[^_]+)_${POD}_(?<pod_uuid>[-a-z0-9]*)\.(?<container_name>.+)\.[^.]*`;
const UNDER_CONTAINERS = String.raw`var\.log\.containers\.${POD}_(?<namespace>[^_]+)_(?<container_name>.+)-(?<docker_id>[a-z0-9]{64})`;

const flag = (description: string) => param.boolean(description).default(false);
const GONE = "The Fluentd plugin no longer has it either.";

export const params = {
  kubernetes_url: param.stated(
    "The API, such as `https://host:443/api`. By default `KUBERNETES_SERVICE_HOST` and `KUBERNETES_SERVICE_PORT` say; without them, events get only what their tag tells.",
  ),
  apiVersion: param.name("The API's version.").default("v1"),
  secret_dir: param
    .name("The service account's folder, whose `ca.crt` and `token` are used if they are there.")
    .default("/var/run/secrets/kubernetes.io/serviceaccount"),
  bearer_token_file: param.stated("A file with the token. It is read for each request, as tokens are rotated."),
  ca_file: param.stated("The authorities to trust."),
  verify_ssl: param.boolean("Verifies the API's certificate.").default(true),
  ssl_partial_chain: flag("Trusts an intermediate authority in `ca_file` without its root."),
  client_cert: param.stated("A client certificate's file."),
  client_key: param.stated("Its key's file."),
  open_timeout: param.duration("The time allowed for connecting.").default(3),
  read_timeout: param.duration("The time allowed for an answer.").default(10),
  lookup_wait: param
    .duration("How long a new container's events are held for the API's answer, before they go on without it.")
    .default(3),
  ...holdingParams,

  cache_size: param.integer("How many pods are remembered, and as many namespaces.", 1).default(1000),
  cache_ttl: param
    .integer("Seconds after which a pod or namespace is asked for again; negative for never.")
    .default(3600),
  watch: param.boolean("Follows changes as they happen. Set `K8S_NODE_NAME` to follow only one node.").default(true),
  watch_retry_interval: param.duration("The first wait after a watch fails.").default(1),
  watch_retry_exponential_backoff_base: param.float("What each wait is multiplied by, up to 30 s.").default(2),

  tag_to_kubernetes_name_regexp: param
    .custom(
      "regexp",
      "Reads `namespace`, `pod_name`, `container_name`, and `docker_id` or `pod_uuid`, from the tag.",
      (source) => (/^\/.*\/$/.test(source) ? Regex.parse(source) : new Regex(source)),
    )
    .default(String.raw`(?:${UNDER_PODS}|${UNDER_CONTAINERS})\.log$`),
  lookup_from_k8s_field: param
    .boolean("Prefers the names in a record's own `kubernetes` and `docker` fields.")
    .default(true),
  annotation_match: param
    .list("Regular expressions for the annotations to add.")
    .map((sources) => sources.map((source) => new Regex(source)))
    .default(""),
  allow_orphans: param.boolean("Marks the events of a namespace that does not exist.").default(true),
  orphaned_namespace_name: param.string("The `namespace_name` that they get.").default(".orphaned"),
  orphaned_namespace_id: param.string("The `namespace_id` that they get.").default("orphaned"),
  skip_labels: flag("Leaves out all labels."),
  skip_pod_labels: flag("Leaves out the pod's labels."),
  skip_namespace_labels: flag("Leaves out the namespace's labels."),
  skip_container_metadata: flag("Leaves out the container's image."),
  skip_master_url: flag("Leaves out `master_url`."),
  skip_namespace_metadata: flag("Never asks about namespaces."),
  include_ownerrefs_metadata: flag("Adds the kind and name of the pod's owners."),

  watch_retry_max_times: param.ignored("A watch is tried again for ever, and events flow meanwhile."),
  stats_interval: param.ignored("The cache keeps no statistics."),
  ignore_nil: param.ignored("It tunes a Ruby cache."),
  use_journal: param.ignored(GONE),
  merge_json_log: param.ignored(GONE),
  de_dot: param.ignored(GONE),
};

export type MetadataSettings = Settings<typeof params>;
