import {
  allReceipts,
  type Batch,
  defineOutput,
  messageOf,
  param,
  type Receipt,
  SettingError,
  type Target,
} from "../../lib/index.ts";

const FLAGS = ["ignore_error", "ignore_if_prev_success"];

interface Store {
  readonly output: Target;
  /** Its trouble is not the sender's. */
  readonly optional: boolean;
  /** Gets only what the store before it could not take. */
  fallback?: Store;
}

export default defineOutput({
  type: "copy",
  summary:
    "Gives every event to each of several outputs. None of them sees another's edits or waits for its deliveries.",
  params: {
    store: param
      .store("An output.", {
        flags: param
          .custom(
            "flags",
            "`ignore_error`: skip this store while it is full or failing. `ignore_if_prev_success`: use it only when the one before is. Any other word is only a name.",
            (text) => text.split(/[\s,]+/).filter(Boolean),
          )
          .argument()
          .default(""),
      })
      .many(1),
    copy_mode: param
      .choice("Has no effect: stores are always independent.", ["no_copy", "shallow", "deep", "marshal"])
      .default("no_copy"),
    deep_copy: param.ignored("Stores are always independent."),
  },
  open(settings, { log, counters }) {
    const stores: Store[] = [];
    let previous: Store | undefined;
    for (const { flags, output } of settings.store) {
      for (const word of flags.filter((flag) => !FLAGS.includes(flag)))
        log.warn(`a <store> argument other than ${FLAGS.join(" and ")} has no effect`, { word });
      const store: Store = { output, optional: flags.includes("ignore_error") };
      if (!flags.includes("ignore_if_prev_success")) stores.push(store);
      else if (previous) previous.fallback = store;
      else throw new SettingError("store", "the first <store> has no store before it", "remove ignore_if_prev_success");
      previous = store;
    }

    const admits = ({ output, optional, fallback }: Store, tag: string): boolean =>
      optional ? !fallback || output.admits(tag) || admits(fallback, tag) : output.admits(tag);

    const skip = ({ fallback }: Store, batches: readonly Batch[], reason: string): Receipt => {
      log.warnRarely("a store with ignore_error did not take events", { reason });
      if (fallback) return emit(fallback, batches);
      for (const { count } of batches) counters.drop("ignore_error", count);
      return undefined;
    };

    const emit = (store: Store, batches: readonly Batch[]): Receipt => {
      if (!store.optional) return store.output.emit(batches);
      if (!batches.every(({ tag }) => store.output.admits(tag))) return skip(store, batches, "it is full");
      // A failure shows only after the lent bytes are gone.
      const kept = store.fallback ? batches.map((batch) => batch.clone()) : batches;
      const receipt = store.output.emit(batches)?.catch((error: unknown) => skip(store, kept, messageOf(error)));
      return store.fallback && receipt;
    };

    return {
      admits: (tag) => stores.every((store) => admits(store, tag)),
      emit: (batches) => allReceipts(stores, (store) => emit(store, batches)),
    };
  },
});
