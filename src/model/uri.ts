import { quote, UserError } from './errors';
import { limits } from './limits';

const PRINTABLE_ASCII = /^[!-~]+$/;
const CONTROL_CHARACTER = /\p{Cc}/u;

/** The one spelling under which a URI is stored and looked up. */
export function foldUri(text: string): string {
  if (PRINTABLE_ASCII.test(text)) return text.toLowerCase();
  // Lower-casing can leave text that is no longer composed, so it is composed last.
  return text.trim().toLowerCase().normalize('NFC');
}

/** Why a folded URI is not valid, as the end of a sentence. */
export function uriFault(uri: string): string | undefined {
  if (uri === '') return 'is empty';
  if (Buffer.byteLength(uri) > limits.uriBytes) return `is longer than ${limits.uriBytes} bytes`;
  if (CONTROL_CHARACTER.test(uri)) return 'holds a control character';
  if (!uri.isWellFormed()) return 'holds a lone surrogate';
  return undefined;
}

export function parseUri(text: string): string {
  const uri = foldUri(text);
  const fault = uriFault(uri);
  if (fault) throw new UserError(`The URI ${quote(text)} ${fault}.`);
  return uri;
}
