import { UserError } from '../../model/errors';
import type { ObjectBudget } from './ObjectBudget';
import { requestLimits } from './requestLimits';

/** Why an answer must not be sent, if it must not. */
export function refuseAnswer(data: unknown, budget: ObjectBudget): UserError | undefined {
  if (budget.exceeded) return budget.refusal();
  if (fits(data, requestLimits.answerCharacters)) return undefined;
  return new UserError(
    `The answer would be longer than the limit of ${requestLimits.answerCharacters} characters. ` +
      'Ask for fewer objects or fields.',
    'ANSWER_TOO_LARGE',
  );
}

/** A long value is in memory once, however often it is selected, until it is written out. */
function fits(data: unknown, characters: number): boolean {
  const take = (value: unknown): boolean => {
    characters -= typeof value === 'string' ? value.length + 3 : 3;
    if (typeof value !== 'object' || value === null) return characters >= 0;
    if (Array.isArray(value)) return value.every(take);
    for (const key in value) if (!take(key) || !take(value[key as keyof object])) return false;
    return characters >= 0;
  };
  return take(data);
}
