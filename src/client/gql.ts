import type { Documents } from './generated';

/** An operation or a fragment, with the types that were generated for it. */
export interface Document<Result = unknown, Variables = never, Name = string> {
  /** Its own text, then that of each fragment that it needs. */
  definitions: string[];
  /** For the compiler only: it is never set. */
  types?(variables: Variables): { name: Name; result: Result };
}

export type ResultOf<Of> = Of extends Document<infer Result> ? Result : never;
export type VariablesOf<Of> = Of extends Document<unknown, infer Variables> ? Variables : never;

/** The variables as the last arguments of a call. They may be left out if none is required. */
export type VariableArguments<Variables> =
  Record<string, never> extends Variables ? [variables?: Variables] : [variables: Variables];

/**
 * Declares one named operation or fragment. Write it as a template literal with nothing
 * interpolated, and pass the fragments that it spreads, in the order of their first use.
 *
 * Its types are looked up by its text, so if the compiler refuses the text, run `npm run generate`.
 */
export function gql<Text extends keyof Documents>(
  text: Text,
  ...fragments: Documents[Text]['fragments']
): Documents[Text]['document'] {
  const needed = (fragments as Document[]).flatMap(({ definitions }) => definitions);
  return { definitions: [...new Set([text, ...needed])] };
}

export function textOf({ definitions }: Document): string {
  return definitions.join('\n');
}
