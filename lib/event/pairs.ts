import { Bytes, hashBytes, sameBytes } from "./bytes.ts";
import type { Key } from "./field.ts";
import { closeMap, openHeader } from "./pack.ts";
import { contentAt, sizeAt, skip } from "./unpack.ts";
import { Writer } from "./writer.ts";

// The columns of a row. A row is known by the index of its first column.
const HASH = 0;
const KEY_AT = 1;
const VALUE_AT = 2;
const END = 3;
const PLACE = 4;
const COLUMNS = 5;

// Where a pair's bytes are.
const IN_SOURCE = 0;
const IN_EDITS = 1;
const NOWHERE = 2;

function withRoom(table: Int32Array, size: number): Int32Array {
  if (size <= table.length) return table;
  const larger = new Int32Array(size * 2);
  larger.set(table);
  return larger;
}

/**
 * A table of where each top-level pair of one record lies. An edit packs the new pair into `edits` and points a row at
 * it, so the original bytes never change, and any number of edits end in a single write.
 */
export class Pairs {
  readonly edits = new Writer();
  changed = false;
  private source = Bytes.of("");
  private rows: Int32Array = new Int32Array(32 * COLUMNS);
  private used = 0;

  /** Rows as they were before being changed, each followed by its index: what `rollback` puts back. */
  private history: Int32Array = new Int32Array(8 * (COLUMNS + 1));
  private historyUsed = 0;
  private usedAtCheckpoint = 0;
  private changedAtCheckpoint = false;

  /** Reads the map at `start`, and returns its end. */
  index(source: Bytes, start: number): number {
    this.source = source;
    this.used = 0;
    this.edits.length = 0;
    this.changed = false;
    const end = this.addRows(source.view, start, IN_SOURCE);
    this.checkpoint();
    return end;
  }

  /** Adds a row for each pair of the map at `start`, and returns the map's end. */
  private addRows(view: DataView, start: number, place: number): number {
    const used = this.used + sizeAt(view, start) * COLUMNS;
    const rows = withRoom(this.rows, used);
    let at = contentAt(view, start);
    for (let row = this.used; row < used; row += COLUMNS) {
      const marker = view.getUint8(at);
      const short = marker < 0xc0;
      const textAt = short ? at + 1 : contentAt(view, at);
      const valueAt = textAt + (short ? marker & 0x1f : sizeAt(view, at));
      rows[row + HASH] = hashBytes(view, textAt, valueAt);
      rows[row + KEY_AT] = at;
      rows[row + VALUE_AT] = valueAt;
      at = skip(view, valueAt);
      rows[row + END] = at;
      rows[row + PLACE] = place;
    }
    this.rows = rows;
    this.used = used;
    return at;
  }

  private cell(row: number, column: number): number {
    return this.rows[row + column] as number;
  }

  bytesOf(row: number): Bytes {
    return this.bytesIn(this.cell(row, PLACE));
  }

  private bytesIn(place: number): Bytes {
    return place === IN_SOURCE ? this.source : this.edits.bytes;
  }

  keyAt(row: number): number {
    return this.cell(row, KEY_AT);
  }

  valueAt(row: number): number {
    return this.cell(row, VALUE_AT);
  }

  /** The row of `key`, or -1. */
  find(key: Key): number {
    const { rows, used } = this;
    const { hash } = key;
    for (let row = 0; row < used; row += COLUMNS) {
      if (rows[row + HASH] !== hash || rows[row + PLACE] === NOWHERE) continue;
      if (key.isAt(this.bytesOf(row).view, this.keyAt(row))) return row;
    }
    return -1;
  }

  forEach(visit: (row: number) => void): void {
    for (let row = 0; row < this.used; row += COLUMNS) if (this.cell(row, PLACE) !== NOWHERE) visit(row);
  }

  /** Points `row`, or a new last row if that is -1, at a pair in `edits`. */
  put(row: number, hash: number, keyAt: number, valueAt: number, end: number): void {
    const at = row < 0 ? this.used : row;
    if (row < 0) {
      this.rows = withRoom(this.rows, at + COLUMNS);
      this.used += COLUMNS;
    }
    this.remember(at);
    const { rows } = this;
    rows[at + HASH] = hash;
    rows[at + KEY_AT] = keyAt;
    rows[at + VALUE_AT] = valueAt;
    rows[at + END] = end;
    rows[at + PLACE] = IN_EDITS;
  }

  /** Puts every pair of the map at `start` in `edits`. */
  putAll(start: number): void {
    const { view } = this.edits.bytes;
    const older = this.used;
    this.addRows(view, start, IN_EDITS);
    this.changed = true;
    // The map repeats no key, so only the rows that were here before it can clash.
    const { rows, used } = this;
    for (let old = 0; old < older; old += COLUMNS) {
      if (rows[old + PLACE] === NOWHERE) continue;
      const hash = rows[old + HASH] as number;
      for (let row = older; row < used; row += COLUMNS) {
        if (rows[row + HASH] !== hash || !this.hasKey(old, view, contentAt(view, this.keyAt(row)), this.valueAt(row)))
          continue;
        this.put(old, hash, this.keyAt(row), this.valueAt(row), this.cell(row, END));
        rows[row + PLACE] = NOWHERE;
        break;
      }
    }
  }

  private hasKey(row: number, text: DataView, start: number, end: number): boolean {
    const { view } = this.bytesOf(row);
    const at = this.keyAt(row);
    return sizeAt(view, at) === end - start && sameBytes(view, contentAt(view, at), text, start, end - start);
  }

  remove(row: number): void {
    this.remember(row);
    this.rows[row + PLACE] = NOWHERE;
  }

  clear(): void {
    this.changed = true;
    for (let row = 0; row < this.used; row += COLUMNS) if (this.cell(row, PLACE) !== NOWHERE) this.remove(row);
  }

  private remember(row: number): void {
    this.changed = true;
    if (row >= this.usedAtCheckpoint) return;
    const at = this.historyUsed;
    this.history = withRoom(this.history, at + COLUMNS + 1);
    const { history, rows } = this;
    for (let column = 0; column < COLUMNS; column++) history[at + column] = rows[row + column] as number;
    history[at + COLUMNS] = row;
    this.historyUsed += COLUMNS + 1;
  }

  checkpoint(): void {
    this.historyUsed = 0;
    this.usedAtCheckpoint = this.used;
    this.changedAtCheckpoint = this.changed;
  }

  rollback(): void {
    for (; this.historyUsed > 0; this.historyUsed -= COLUMNS + 1) {
      const at = this.historyUsed - COLUMNS - 1;
      this.rows.set(this.history.subarray(at, at + COLUMNS), this.history[at + COLUMNS]);
    }
    this.used = this.usedAtCheckpoint;
    this.changed = this.changedAtCheckpoint;
  }

  /** Packs the record as it now stands. Pairs that lie side by side are copied as one. */
  writeTo(out: Writer): void {
    const { rows, used } = this;
    const headerAt = openHeader(out);
    let count = 0;
    let place = NOWHERE;
    let start = 0;
    let end = 0;
    for (let row = 0; row < used; row += COLUMNS) {
      const rowPlace = rows[row + PLACE] as number;
      if (rowPlace === NOWHERE) continue;
      if (rowPlace !== place || rows[row + KEY_AT] !== end) {
        if (count > 0) out.copy(this.bytesIn(place), start, end);
        place = rowPlace;
        start = rows[row + KEY_AT] as number;
      }
      end = rows[row + END] as number;
      count++;
    }
    out.copy(this.bytesIn(place), start, end);
    closeMap(out, headerAt, count);
  }
}
