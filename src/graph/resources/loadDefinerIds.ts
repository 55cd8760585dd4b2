import { compareText } from '../../model/compareText';
import { groupBy } from '../../model/groupBy';
import { batched } from '../batched';
import { whereEdgeHolds } from '../timeframe';

/** The ids of what defines a resource: by the priority of the source that says so, then by URI. */
export const loadDefinerIds = batched(async (graph, ids: number[]): Promise<number[][]> => {
  const edges = await graph.findMany(ids, (prisma, part, take) =>
    prisma.edge.findMany({
      where: { toId: { in: part }, kind: 'definition', ...whereEdgeHolds(graph) },
      select: {
        toId: true,
        from: { select: { id: true, uri: true } },
        scope: { select: { source: { select: { priority: true } } } },
      },
      orderBy: { toId: 'asc' },
      take,
    }),
  );
  edges.sort(
    (a, b) =>
      b.scope.source.priority - a.scope.source.priority || compareText(a.from.uri, b.from.uri),
  );
  const byDefined = groupBy(edges, ({ toId }) => toId);
  return ids.map((id) => [...new Set(byDefined.get(id)?.map(({ from }) => from.id))]);
});
