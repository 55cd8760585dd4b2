import type { Source } from '../../db/generated/client';
import { sql } from '../../db/sql';
import { batched } from '../batched';
import type { GraphReader } from '../GraphReader';

export type { Source };

/** Deleted ones too, strongest first. There are few, so a request reads them all at most once. */
const loadEverySource = batched(async ({ store }, keys: 'all'[]): Promise<Source[][]> => {
  const sources = await store.db.prisma.source.findMany({
    orderBy: [{ priority: 'desc' }, { name: 'asc' }],
  });
  return keys.map(() => sources);
});

/** By name. */
export async function listSources(graph: GraphReader): Promise<Source[]> {
  const sources = await loadEverySource(graph, 'all');
  return sources.filter(({ active }) => active).sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Each once, strongest first. */
export async function loadSources(graph: GraphReader, ids: number[]): Promise<Source[]> {
  return (await loadEverySource(graph, 'all')).filter(({ id }) => ids.includes(id));
}

/** The names of the scopes in which a source now claims anything. */
export async function listScopes({ store }: GraphReader, sourceId: number): Promise<string[]> {
  const rows = await store.db.query<{ name: string }>(sql`
    SELECT name FROM scope
    WHERE source_id = ${sourceId} AND origin = 'declared'
      AND EXISTS (SELECT FROM observation WHERE scope_id = scope.id)
    ORDER BY name`);
  return rows.map(({ name }) => name);
}
