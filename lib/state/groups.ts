// Events that a plugin holds back in groups: kept in a journal, ended by time, and bounded in size.

import { randomBytes } from "node:crypto";
import { type Journal, WRAPPING } from "../buffer/journal.ts";
import { param } from "../config/params.ts";
import { messageOf } from "../event/bad-input.ts";
import { spanOf } from "../event/bytes.ts";
import type { Event } from "../event/event.ts";
import { packValue } from "../event/pack.ts";
import type { Packable, Value } from "../event/value.ts";
import { Writer } from "../event/writer.ts";
import type { Context } from "../plugin/context.ts";
import { type Kept, keepEvent, loadKept, reviveEvent, saveKept } from "./kept.ts";

export const holdingParams = {
  max_held_size: param
    .size("About how much memory held events may take. Beyond that, the oldest groups are ended early.")
    .default("64m"),
};

export const keyLimitParams = {
  max_keys: param
    .integer("How many groups are remembered. The one seen longest ago is forgotten.", 1, 10_000_000)
    .default(100_000),
};

/** Why a group ends: the plugin said so, its time is up, memory is short, or the router stops. */
export type Ending = "complete" | "timeout" | "full" | "stop";

/** What a plugin makes of a group's events. */
export interface Folding<State extends Sized> {
  /** The state with one more event in it, which may be the same object. If it throws, it must have changed nothing. */
  add(state: State | undefined, event: Event): State;
  /** Emits the result. `tag` is that of the group's first event. */
  end(state: State, tag: string, ending: Ending): void;
  save(state: State): Packable;
  load(saved: Value): State;
}

export interface Sized {
  /** About how many bytes it holds. */
  readonly size: number;
}

export interface GroupLimits {
  readonly maxHeldSize: number;
  /** A group that grows beyond this is ended early. By default 4 MiB, which one forward message can carry. */
  readonly maxGroupSize?: number;
  /** Seconds since a group's last event, and since its first, after which it ends. */
  readonly idle?: number | undefined;
  readonly life?: number | undefined;
  /** How often those are checked. */
  readonly period?: number;
}

/** What a group takes beside its state: its entries in three maps, and the objects' own size. */
const GROUP_OVERHEAD = 640;
/** A state this small is saved whole after every change. */
const SMALL_STATE = 1024;

/**
 * Saving a long group whole for each line would take quadratic time. So the journal has the state as it once was, and
 * the events since then, until those are as large as it.
 */
class Group<State> {
  count = 0;
  size = 0;
  touchedAt: number;
  /** Whether the journal is yet to save the state, so that it will see the next event in there too. */
  unsaved = false;
  /** The numbers of the events that the journal has by themselves. */
  readonly later: number[] = [];
  laterSize = 0;

  constructor(
    readonly id: string,
    readonly key: string,
    readonly tag: string,
    public state: State,
    readonly startedAt = Date.now(),
  ) {
    this.touchedAt = startedAt;
  }
}

/** An event that came after its group was saved, with the group's id and how many events that made. */
interface Later {
  readonly id: string;
  readonly count: number;
  readonly tag: string;
  readonly event: Kept;
}

export class HeldGroups<State extends Sized> {
  private readonly groups = new Map<string, Group<State>>();
  private readonly journal: Journal<Group<State> | Later>;
  private size = 0;
  /** The journal may hold groups of earlier runs, and of other workers. */
  private readonly idPrefix = randomBytes(6).toString("base64url");
  private nextId = 0;

  /** Make it in `open`, and hand `start` and `flush` on from the plugin's own. */
  constructor(
    private readonly context: Context,
    private readonly limits: GroupLimits,
    private readonly folding: Folding<State>,
  ) {
    this.journal = context.journal({ save: (held) => this.save(held), load: (saved) => this.load(saved) });
    const { idle = Number.POSITIVE_INFINITY, life = Number.POSITIVE_INFINITY } = limits;
    if (!Number.isFinite(Math.min(idle, life))) return;
    context.every(limits.period ?? Math.min(1, Math.max(0.01, Math.min(idle, life) / 4)), () => {
      const now = Date.now();
      for (const group of this.groups.values()) {
        if (now - group.touchedAt >= idle * 1000 || now - group.startedAt >= life * 1000) this.finish(group, "timeout");
      }
    });
  }

  private save(held: Group<State> | Later): Packable {
    if (!(held instanceof Group)) return [held.id, held.count, held.tag, saveKept(held.event)];
    held.unsaved = false;
    return [held.id, held.count, held.tag, this.folding.save(held.state), held.key];
  }

  private load(saved: Value): Group<State> | Later {
    const [id, count, tag, content, key] = saved as [string, number, string, Value, string?];
    if (key === undefined) return { id, count, tag, event: loadKept(content) };
    return Object.assign(new Group(id, key, tag, this.folding.load(content)), { count });
  }

  /** Takes up the groups that a crash left. Their time starts anew. */
  readonly start = (): void => {
    for (const [name, held] of this.journal) {
      if (held instanceof Group) {
        this.end(held.key);
        this.groups.set(held.key, held);
        continue;
      }
      const group = this.journal.get(held.id) as Group<State> | undefined;
      if (!group || held.count > group.count) this.replay(group, reviveEvent(held.tag, held.event));
      this.journal.delete(name);
    }
    for (const group of this.groups.values()) {
      this.saveWhole(group);
      this.measure(group);
    }
  };

  private replay(group: Group<State> | undefined, event: Event): void {
    try {
      if (!group) throw new Error("the start of its group is missing from the journal");
      group.state = this.folding.add(group.state, event);
      group.count++;
    } catch (error) {
      this.context.reject(event, messageOf(error));
    }
  }

  readonly flush = (): void => this.endAll("stop");

  /** Oldest first. */
  [Symbol.iterator](): Iterator<{ readonly key: string; readonly tag: string; readonly state: State }> {
    return this.groups.values();
  }

  get(key: string): State | undefined {
    return this.groups.get(key)?.state;
  }

  /** Holds the event in the group of that key, which begins if need be. */
  add(key: string, event: Event): void {
    let group = this.groups.get(key);
    const state = this.folding.add(group?.state, event);
    if (group) {
      group.state = state;
      group.touchedAt = Date.now();
    } else {
      group = new Group(this.idPrefix + this.nextId++, key, event.tag, state);
      this.groups.set(key, group);
    }
    group.count++;
    if (!group.unsaved) this.note(group, event);
    this.measure(group);
    if (state.size > (this.limits.maxGroupSize ?? 4 << 20)) this.finishEarly(group);
    if (this.size > this.limits.maxHeldSize) this.makeRoom();
  }

  /** Removes the group without ending it. The plugin must emit, through an emitter, whatever is to become of it. */
  take(key: string): State | undefined {
    const group = this.groups.get(key);
    if (group) this.forget(group);
    return group?.state;
  }

  /** Ends the group, if there is one. */
  end(key: string): void {
    const group = this.groups.get(key);
    if (group) this.finish(group, "complete");
  }

  /** Ends the group with this as its last event, or its only one. */
  endWith(key: string, event: Event): void {
    const group = this.groups.get(key);
    this.emit(this.folding.add(group?.state, event), group?.tag ?? event.tag, "complete");
    if (group) this.forget(group);
  }

  endAll(ending: Ending): void {
    for (const group of this.groups.values()) this.finish(group, ending);
  }

  private note(group: Group<State>, event: Event): void {
    if (group.count === 1 || group.laterSize + SMALL_STATE >= group.state.size) {
      this.saveWhole(group);
      return;
    }
    const kept = keepEvent(event);
    const { id, count } = group;
    this.journal.set(`${id}.${count}`, { id, count, tag: event.tag, event: kept });
    group.later.push(count);
    group.laterSize += kept.length + GROUP_OVERHEAD / 4;
  }

  private saveWhole(group: Group<State>): void {
    this.journal.set(group.id, group);
    group.unsaved = true;
    this.forgetLater(group);
  }

  private forgetLater(group: Group<State>): void {
    if (group.later.length === 0) return;
    for (const count of group.later.splice(0)) this.journal.delete(`${group.id}.${count}`);
    group.laterSize = 0;
  }

  private measure(group: Group<State>): void {
    const size = GROUP_OVERHEAD + group.key.length + group.tag.length + group.state.size + group.laterSize;
    this.size += size - group.size;
    group.size = size;
  }

  /** Frees an eighth at a time, as finding a Map's first entry takes longer the more were deleted before it. */
  private makeRoom(): void {
    for (const group of this.groups.values()) {
      if (this.size <= this.limits.maxHeldSize * 0.875) return;
      this.finishEarly(group);
    }
  }

  private finishEarly(group: Group<State>): void {
    this.context.log.warnRarely("held events take too much memory, so a group is ended early", { tag: group.tag });
    this.finish(group, "full");
  }

  private finish(group: Group<State>, ending: Ending): void {
    this.emit(group.state, group.tag, ending);
    this.forget(group);
  }

  /** A group that makes no event, as when merging nests it too deeply, must not block the others. */
  private emit(state: State, tag: string, ending: Ending): void {
    try {
      this.folding.end(state, tag, ending);
    } catch (error) {
      const out = new Writer();
      packValue(out, this.folding.save(state), -WRAPPING);
      this.context.rejectUnparsed(tag, spanOf(out.finish()), messageOf(error), true);
    }
  }

  private forget(group: Group<State>): void {
    this.groups.delete(group.key);
    this.forgetLater(group);
    this.journal.delete(group.id);
    this.size -= group.size;
  }
}
