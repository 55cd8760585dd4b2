import type { Source } from '../../db/generated/client';
import { sql } from '../../db/sql';
import { batched, type GraphReader, rowsByKey } from '../GraphReader';

export type { Source };

/** Deleted ones too, strongest first, by id. A request reads them all at most once. */
const loadEverySource = batched(async ({ primary }, keys: 'all'[]) => {
  const sources = await primary.prisma((it) =>
    it.source.findMany({
      orderBy: [{ priority: 'desc' }, { name: 'asc' }],
    }),
  );
  return keys.map(() => new Map(sources.map((source, rank) => [source.id, { source, rank }])));
});

/** By name. */
export async function listSources(graph: GraphReader): Promise<Source[]> {
  const sources = [...(await loadEverySource(graph, 'all')).values()].map((it) => it.source);
  return sources.filter(({ active }) => active).sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Each once, strongest first. */
export async function loadSources(graph: GraphReader, ids: number[]): Promise<Source[]> {
  const byId = await loadEverySource(graph, 'all');
  const found = [...new Set(ids)].flatMap((id) => byId.get(id) ?? []);
  return found.sort((a, b) => a.rank - b.rank).map((it) => it.source);
}

/** The names of the scopes in which a source now claims anything. */
export const listScopes = batched(async (graph, sourceIds: number[]): Promise<string[][]> => {
  const scopes = sql`
    SELECT source_id AS key, name FROM scope
    WHERE source_id = ANY(${sourceIds}) AND origin = 'declared'
      AND EXISTS (SELECT FROM observation WHERE scope_id = scope.id)
    ORDER BY name`;
  const rows = await graph.list<{ key: number; name: string }>(scopes, graph.primary);
  return rowsByKey(sourceIds, rows).map((own) => own.map(({ name }) => name));
});
