// The plugin API: all that a plugin, built in or not, may import. Nothing here loads a large library until it is used.

// Services
export type { Credentials } from "./aws/credentials.ts";
export type { RequestSigner } from "./aws/signer.ts";
// Routing and delivery
export type { Log } from "./base/log.ts";
export { lockFile, PRIVATE_FILE, PRIVATE_FOLDER, tryLock } from "./base/state-folder.ts";
export { deferred, ignore, milliseconds, unlessAborted, until } from "./base/waiting.ts";
export { WeightedTurns } from "./base/weighted.ts";
export { syncToDevice } from "./buffer/body.ts";
export type { FailureKind } from "./buffer/chunk.ts";
export { type Chunk, WriteFailure } from "./buffer/chunk.ts";
export type { Journal } from "./buffer/journal.ts";
export { Template } from "./buffer/template.ts";
// Declaring a plugin
export type { Param, Params, Settings } from "./config/param.ts";
export { SettingError } from "./config/problems.ts";
export type { Section } from "./config/tree.ts";
// Events
export { BadInput, MAX_DEPTH, messageOf, quoted, tooDeep } from "./event/bad-input.ts";
export { allReceipts, Batch, bothReceipts, type Receipt } from "./event/batch.ts";
export { BatchWriter } from "./event/batch-writer.ts";
// Bytes, for parsers, formatters and protocols
export { Bytes, type Span, spanOf } from "./event/bytes.ts";
export { MessagePackScanner } from "./event/check.ts";
export { addJsonRecords, addMessagePackRecords, addTimeAndRecord, readEntries } from "./event/entries.ts";
export { ENTRY_HEADER_SIZE, Event } from "./event/event.ts";
export { Field } from "./event/field.ts";
export { JsonReader, parseJson } from "./event/json-reader.ts";
export { JsonScanner } from "./event/json-scanner.ts";
export { toJson, toText, writeDigits, writeInteger, writeJsonString } from "./event/json-writer.ts";
export * as pack from "./event/pack.ts";
export { Text } from "./event/text.ts";
export { type EventTime, now, timeFromEpoch, timeFromMilliseconds } from "./event/time.ts";
export * as unpack from "./event/unpack.ts";
export {
  Extension,
  float,
  integer,
  type Packable,
  Packed,
  toPlain,
  type Value,
  type ValueMap,
  WholeFloat,
} from "./event/value.ts";
export { Writer } from "./event/writer.ts";
// Formatting
export { cellMender, delimiterReplacer, runsInto, writeText } from "./format/cells.ts";
export { chunkContent } from "./format/chunk-content.ts";
export { inspect } from "./format/inspect.ts";
export { escapePath, expandPath } from "./format/path.ts";
// Languages
export type { Grok, GrokPattern } from "./lang/grok/grok.ts";
export { decodeRaw, rawLength } from "./lang/regex/raw-bytes.ts";
export { Regex } from "./lang/regex/regex.ts";
export { freeForm } from "./lang/time/free-form.ts";
export { strftime } from "./lang/time/strftime.ts";
export { strptime, type TimeSpelling } from "./lang/time/strptime.ts";
export { readTime, TimeReader } from "./lang/time/time-reader.ts";
export { Zone } from "./lang/time/zone.ts";
export { watch, withinSeconds } from "./lang/watchdog.ts";
// Feeding a parser from a stream
export type { Encoding } from "./lines/encoding.ts";
export type { FeedOptions, LineFeed, LineStream } from "./lines/feed.ts";
export type { Framer, Framing, Unread } from "./lines/framing.ts";
export type { Message, Origin } from "./lines/messages.ts";
export { lineInputParams } from "./lines/params.ts";
// Metrics
export {
  addValue,
  bucketsOf,
  difference,
  layoutOf,
  listIn,
  type Metric,
  type MetricType,
  metricTypeOf,
  metricValueOf,
  numberIn,
  readMetric,
  singleValue,
} from "./metrics/shape.ts";
export type { Monitor } from "./monitor/monitor.ts";
export type { FileFigures, PluginSnapshot, Snapshot, TailFigures } from "./monitor/snapshot.ts";
// Networking
export { compressor, decompress, streamCompressor, TooLarge } from "./net/compression.ts";
export * as handshake from "./net/forward-handshake.ts";
export { type ForwardMessage, readForwardMessage } from "./net/forward-message.ts";
export { readHeaders } from "./net/headers.ts";
export { hostNameOf } from "./net/host-names.ts";
export { auth, authSections } from "./net/http-auth.ts";
export {
  basicAuth,
  escapeHeader,
  failureKind,
  HttpClient,
  type HttpResponse,
  httpFailure,
  isSuccess,
} from "./net/http-client.ts";
export { HttpServer, readBody } from "./net/http-server.ts";
export { ClientNetwork, clientNetworkParams } from "./net/networks.ts";
export { sameSecret } from "./net/secrets.ts";
export { type Inbox, readStream } from "./net/stream-reader.ts";
export { peerAddress, serverParams, TcpServer, transportParams } from "./net/tcp-server.ts";
export { type ClientTls, type ClientTlsSettings, clientTls } from "./net/tls-client.ts";
export { tlsVersion } from "./net/tls-files.ts";
export { listenUdp } from "./net/udp-server.ts";
export { UrlTemplate } from "./net/url-template.ts";
// What parsers share
export { CaptureWriter, joinedFrom, regexParser, requireNamedGroups } from "./parse/captures.ts";
export { type Delimiter, delimiterParam } from "./parse/delimiter.ts";
export { extractor, extractParams, extractSection } from "./parse/extract.ts";
export { PairWriter } from "./parse/pair-writer.ts";
export { type ParserSettings, parserParams } from "./parse/params.ts";
export { type Column, RecordWriter } from "./parse/record-writer.ts";
export { readType } from "./parse/types.ts";
// Sections and settings that plugins share
export type { Context } from "./plugin/context.ts";
export type { BufferedOutput, Filter, Formatter, Input, Output, Parser } from "./plugin/definitions.ts";
export { defineFilter, defineFormatter, defineInput, defineOutput, defineParser } from "./plugin/definitions.ts";
export { defineIdleInput } from "./plugin/idle-input.ts";
export { injector, injectParams, injectSection } from "./plugin/inject.ts";
export { entryEditor, entryParams } from "./plugin/journal-entry.ts";
export { lineEnding, lineParams } from "./plugin/line-params.ts";
export { hostOf, param } from "./plugin/params.ts";
export { Printer, printerParams } from "./plugin/printer.ts";
export { TIME_TYPES, timeParams, timeReader, timeReadingParams, timeWriter, zoneOf } from "./plugin/time-params.ts";
export type { Emitter } from "./routing/emitter.ts";
export type { Target } from "./routing/label.ts";
export { checkTag, tagMatcher } from "./routing/pattern.ts";

/** The state of series, and the text that Prometheus scrapes. */
export const loadMetrics = () => import("./metrics/index.ts");
export type { Family, FamilyType, Series, Totals } from "./metrics/exposition.ts";

export const loadOtlp = () => import("./otlp/index.ts");
export type * as Otlp from "./otlp/messages.ts";

export const loadAws = () => import("./aws/index.ts");

/** `LineFeed` and the framings: how an input that carries text or bytes feeds its parser. */
export const loadLines = () => import("./lines/index.ts");

export type { Command } from "./commands/command.ts";
export { DatagramServer } from "./net/datagram-server.ts";
export { parseThenEdit } from "./parse/then-edit.ts";
export { type EventTemplate, readPath, readTemplate, vectorParam } from "./plugin/vector-params.ts";
export { type Condition, vrlParam } from "./plugin/vrl-params.ts";
// Remembering earlier events
export { type Ending, HeldGroups, holdingParams, keyLimitParams } from "./state/groups.ts";
export { boundedKey, type Kept, keep, keepEvent, keyOf, loadKept, reviveEvent, saveKept, spell } from "./state/kept.ts";
export { HeldLines } from "./state/lines.ts";
export { HeldEvents } from "./state/queue.ts";
export { Storage, storageSection } from "./state/storage.ts";
export { addUnique, numberOf, weigh } from "./state/values.ts";
export const loadKafka = () => import("./kafka/index.ts");
/** Running shell commands, writing events for them and reading what they print. */
export const loadCommands = () => import("./commands/index.ts");
export { refuseUnusedTls } from "./net/tls-server.ts";
export const loadGrok = () => import("./lang/grok/grok.ts");
export type { XmlElement } from "./parse/xml.ts";
export const loadXml = () => import("./parse/xml.ts");

// Ruby expressions
/** `compileTemplate(text)` turns text with `${...}` in it into a function of an event. */
export const loadRuby = () => import("./lang/ruby/index.ts");
export const loadRecordEditors = () => import("./edit/index.ts");
export { DIRECT } from "./net/http-agents.ts";
/** What the `prometheus` and `monitor_agent` plugins share. */
export const loadMonitoring = () => import("./monitor/index.ts");
