// What the inputs that read a socket know of a sender.
import { type Event, hostNameOf, type Origin, param } from "../../../lib/index.ts";

export const senderParams = {
  source_address_key: param.name("The key for the sender's address.").optional(),
  source_hostname_key: param.name("The key for the sender's host name, which is looked up.").optional(),
};

export interface SenderSettings {
  readonly tag: string;
  readonly source_address_key?: string | undefined;
  readonly source_hostname_key?: string | undefined;
  /** Adds the input's own keys, which come before the sender's. */
  readonly decorate?: ((event: Event) => void) | undefined;
}

export function originNamed(settings: SenderSettings, address: string, name: string): Origin {
  const { tag, source_address_key, source_hostname_key, decorate } = settings;
  if (!source_address_key && !source_hostname_key) return settings;
  return {
    tag,
    decorate(event) {
      decorate?.(event);
      if (source_address_key) event.set(source_address_key, address);
      if (source_hostname_key) event.set(source_hostname_key, name);
    },
  };
}

export async function originOf(settings: SenderSettings, address: string): Promise<Origin> {
  return originNamed(settings, address, settings.source_hostname_key ? await hostNameOf(address) : address);
}
