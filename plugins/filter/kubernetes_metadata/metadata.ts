// From the API's objects to the fields of a record.
import type { Packable } from "../../../lib/index.ts";
import type { ApiObject } from "./api.ts";
import type { MetadataSettings } from "./params.ts";

type Fields = Readonly<Record<string, Packable>>;

/** The container that an event came from, as its tag or its record names it. */
export interface Names {
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
  readonly containerId: string | undefined;
  readonly podId: string | undefined;
}

export interface Pod {
  readonly id: string;
  readonly fields: Fields;
  readonly containers: ReadonlyMap<string, { readonly id: string | undefined; readonly fields: Fields }>;
}

const isEmpty = (value: Packable) => !value || (typeof value === "object" && Object.keys(value).length === 0);
const withoutEmpty = (fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));

function annotationsOf({ metadata }: ApiObject, { annotation_match }: MetadataSettings): Fields {
  const wanted = ([name]: [string, string]) => annotation_match.some((regex) => regex.test(name));
  return Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(wanted));
}

export function readNamespace(object: ApiObject, settings: MetadataSettings): Fields {
  return withoutEmpty({
    namespace_id: object.metadata.uid,
    namespace_labels: !settings.skip_labels && !settings.skip_namespace_labels && object.metadata.labels,
    namespace_annotations: annotationsOf(object, settings),
  });
}

export function readPod(object: ApiObject, settings: MetadataSettings, url: string): Pod {
  const { metadata, spec, status = {} } = object;
  const statuses = [status.containerStatuses, status.initContainerStatuses, status.ephemeralContainerStatuses];
  const containers = statuses
    .flatMap((list) => list ?? [])
    .map(({ name, image, imageID, containerID }) => {
      const fields = withoutEmpty({ container_image: image, container_image_id: imageID });
      return [name, { id: containerID?.replace(/^[-\w]+:\/\//, ""), fields }] as const;
    });
  const owners = (metadata.ownerReferences ?? []).map(({ kind, name }) => ({ kind, name }));
  const fields = {
    ...withoutEmpty({ pod_id: metadata.uid, pod_ip: status.podIP, host: spec?.nodeName }),
    ...(settings.include_ownerrefs_metadata && { ownerrefs: owners }),
    ...withoutEmpty({
      labels: !settings.skip_labels && !settings.skip_pod_labels && metadata.labels,
      annotations: annotationsOf(object, settings),
      master_url: !settings.skip_master_url && url,
    }),
  };
  return { id: metadata.uid, fields, containers: new Map(containers) };
}

/** Null stands for an object that does not exist, and undefined for one that nothing is known of. */
export function recordOf(
  names: Names,
  pod: Pod | null | undefined,
  namespace: Fields | null | undefined,
  settings: MetadataSettings,
): Fields {
  const container = settings.skip_container_metadata ? undefined : pod?.containers.get(names.container);
  const containerId = names.containerId ?? container?.id;
  const orphan = {
    orphaned_namespace: names.namespace,
    namespace_name: settings.orphaned_namespace_name,
    namespace_id: settings.orphaned_namespace_id,
  };
  return {
    ...(containerId && { docker: { container_id: containerId } }),
    kubernetes: {
      container_name: names.container,
      namespace_name: names.namespace,
      pod_name: names.pod,
      ...container?.fields,
      ...pod?.fields,
      ...(pod === null && namespace && withoutEmpty({ pod_id: names.podId ?? names.containerId })),
      ...(namespace === null && settings.allow_orphans ? orphan : namespace),
    },
  };
}
