import { ANSWER_TOO_LONG, type Budget, isWide } from '../../graph/Budget';
import { limits } from '../../model/limits';

/** What JSON may escape, or V8 keep in two bytes. */
const UNUSUAL = /[^ !#-[\]-~]/;

/**
 * Counts an answer's text before it is written, and throws if it may not be. A long value is in
 * memory once, however often it is selected, until then.
 */
export function countAnswer(data: unknown, budget: Budget): void {
  let characters = 0;
  let wide = false;
  const count = (value: unknown): void => {
    characters += 3;
    if (typeof value === 'string') {
      const isPlain = !UNUSUAL.test(value);
      characters += isPlain ? value.length : JSON.stringify(value).length - 2;
      wide ||= !isPlain && isWide(value);
    } else if (Array.isArray(value)) value.forEach(count);
    else if (typeof value === 'object') {
      for (const key in value) {
        count(key);
        count(value[key as keyof object]);
      }
    }
    if (characters > limits.answerCharacters) budget.refuse(ANSWER_TOO_LONG);
  };
  count(data);
  // JSON.stringify makes the text in pieces, and sending it makes a second, whole copy.
  budget.hold(2 * characters * (wide ? 2 : 1));
}
