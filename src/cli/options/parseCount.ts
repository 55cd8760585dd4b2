import { InvalidArgumentError } from 'commander';

/** Reads the value of a flag that counts something, such as hops or days. */
export function parseCount(text: string): number {
  if (/^[1-9]\d{0,4}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('Expected a whole number from 1 to 99999.');
}
