import { quote, UserError } from './errors';
import { limits } from './limits';

/** Checks the name of a source. */
export function parseSourceName(text: string): string {
  const name = text.trim();
  if (name === '' || name.length > limits.nameLength || /[\p{Cc}\p{Cs}]/u.test(name)) {
    throw new UserError(
      `A source's name has 1 to ${limits.nameLength} characters and no control character, ` +
        `but this is ${quote(text)}.`,
    );
  }
  return name;
}
