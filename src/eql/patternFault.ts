import { eqlLimits } from './limits';

const TOKEN =
  /\\.|\[\[:[<>]:\]\]|\[\^?\]?(?:\[([:.=])\w*\1\]|\\.|[^\]\\])*\]|\{(\d+),?(\d*)\}|\(\?.|./gs;

/** What can match without reading a character multiplies the ways through an expression. */
const WEIGHTS: [token: RegExp, weight: number][] = [
  [/^(\\[mMyY]|\[\[:[<>]:\]\])$/, 160],
  [/^([$^]|\\[AZ])$/, 60],
  [/^([*?|]|\{0+[,}].*)$/, 10],
];

/**
 * Why a regular expression is refused, as the end of a sentence. Postgres matches in linear time
 * unless there is a back-reference or a look-around, but compiling can take minutes, since it writes
 * out counted repeats and every way past what is optional. Syntax is left for Postgres to judge.
 */
export function patternFault(pattern: string): string | undefined {
  const tooLarge = 'is too large. Use fewer counted repeats, alternatives and anchors';
  if (pattern.length > 2 * eqlLimits.patternWeight) return tooLarge;
  if (pattern.startsWith('***')) return 'starts with a repeat';
  const groupStarts: number[] = [];
  /** The weight so far, and what it was before the item that a repeat would apply to. */
  let [weight, itemStart] = [0, 0];
  for (const [token, , least, most] of pattern.replace(/^\(\?i\)/, '').matchAll(TOKEN)) {
    if (/^\\[1-9]/.test(token)) return 'has a back-reference, which is not supported';
    if (/^\(\?[^:]/.test(token)) return 'has a look-around or an option, which is not supported';
    if (token.startsWith('(')) groupStarts.push(weight);
    else if (token === ')') itemStart = groupStarts.pop() ?? 0;
    else if (least) weight += (weight - itemStart) * Math.max(+least - 1, +most - 1, 0);
    else itemStart = weight;
    weight += WEIGHTS.find(([kind]) => kind.test(token))?.[1] ?? 1;
    if (!(weight <= eqlLimits.patternWeight)) return tooLarge;
  }
  return undefined;
}
