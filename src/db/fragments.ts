import { BUILT_IN_TYPES } from '../model/builtInTypes';
import { sql } from './sql';

/** Ranks claims strongest first, in a statement that joins `scope` and `source`. */
export const CLAIM_ORDER = sql`scope.origin, source.priority DESC, source.name, scope.name`;

const BUILT_IN = [...BUILT_IN_TYPES].filter(([, it]) => it.fieldLike).map(([type]) => type);

/** The field-like types, built in and registered, for use as `type = ANY(…)`. */
export const FIELD_TYPES = sql`
  ${BUILT_IN}::text[] || ARRAY(SELECT type FROM resource_type WHERE field_like)`;
