import { InvalidArgumentError } from "commander";
import { messageOf } from "../event/bad-input.ts";

/** Reads a flag's value, so that a mistake is reported with the flag's name. */
export function checked<Type>(read: (text: string) => Type): (text: string) => Type {
  return (text) => {
    try {
      return read(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}
