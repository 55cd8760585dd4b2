import type { Vocabulary } from '../client/Vocabulary';
import { familyOf } from '../parts/familyOf';

type Typed = { type: string };

/** A column is a row of its table's card. A metric that only a project contains has its own card. */
export function isRow(
  resource: Typed,
  parent: Typed | null | undefined,
  vocabulary: Vocabulary,
): boolean {
  return (
    vocabulary.isField(resource.type) && !!parent && familyOf(parent.type).family !== 'container'
  );
}
