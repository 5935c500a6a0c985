export { chosenFraming } from "./chosen-framing.ts";
export { encodingNamed } from "./encoding.ts";
export { LineFeed } from "./feed.ts";
export { delimited, messagePackValues, octetCounted } from "./framing.ts";
export { jsonValues } from "./json-values.ts";
export { MessageParser } from "./message-parser.ts";
export { Messages } from "./messages.ts";
export { feedOptions } from "./options.ts";
