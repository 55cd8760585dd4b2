import { eqlLimits } from './limits';

const TOKEN = /\\.|\[\^?\]?(?:\[([:.=]).*?\1\]|\\.|[^\]\\])*\]|\{(\d+),?(\d*)\}|\(\?.|./gs;
const CONSTRAINT = /^(\^|\$|\\[AZmMyY]|\[\[:[<>]:\]\])$/;

/**
 * Why a regular expression is refused, as the end of a sentence. Postgres matches in linear time
 * unless there is a back-reference or a look-around, but compiling can take minutes, since it writes
 * out counted repeats and every way through a run of anchors. Syntax is left for Postgres to judge.
 */
export function patternFault(pattern: string): string | undefined {
  const tooLarge = `is too large: with its repeats written out, it may have ${eqlLimits.patternSize} parts`;
  if (pattern.length > 4 * eqlLimits.patternSize) return tooLarge;
  if (pattern.startsWith('***')) return 'starts with a repeat';
  const groupStarts: number[] = [];
  let [size, lastStart] = [0, 0];
  for (const [token, , least, most] of pattern.replace(/^\(\?i\)/, '').matchAll(TOKEN)) {
    if (/^\\[1-9]/.test(token)) return 'has a back-reference, which is not supported';
    if (/^\(\?[^:]/.test(token)) return 'has a look-around or an option, which is not supported';
    if (token.startsWith('(')) groupStarts.push(size);
    else if (token === ')') lastStart = groupStarts.pop() ?? 0;
    else if (least) size += (size - lastStart) * Math.max(+least - 1, +most - 1, 0);
    else if (!'*+?|'.includes(token))
      [lastStart, size] = [size, size + (CONSTRAINT.test(token) ? 25 : 1)];
    if (size > eqlLimits.patternSize) return tooLarge;
  }
  return undefined;
}
