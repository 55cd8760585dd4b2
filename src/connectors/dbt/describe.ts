import type { Properties } from '../../model/records';
import type { Documented } from './manifest';

/** The properties that anything documented in dbt has. A warehouse comment is the fallback. */
export function describe(documented: Documented | undefined, comment?: string): Properties {
  const meta = { ...documented?.meta, ...documented?.config?.meta };
  const tags = new Set([documented?.tags ?? [], documented?.config?.tags ?? []].flat());
  return {
    description: documented?.description ?? comment,
    label: documented?.label,
    tags: tags.size > 0 ? [...tags].sort() : undefined,
    meta: Object.keys(meta).length > 0 ? meta : undefined,
  };
}
