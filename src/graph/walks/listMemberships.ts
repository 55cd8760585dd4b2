import { z } from 'zod';
import type { Deadline } from '../../db/Deadline';
import { CLAIM_ORDER } from '../../db/fragments';
import { sql } from '../../db/sql';
import { batched, type GraphReader } from '../GraphReader';
import { firstByRank, Pager, type PageRequest } from '../paging';
import { type Connection, toConnection } from '../resources/ResourceList';
import { edgeHolds } from '../timeframe';
import { type Direction, edgeEnds, parseDepth } from './Adjacency';
import { explore } from './loadAdjacency';

export interface MembershipRequest extends PageRequest {
  /** Forward lists groups, backward members. */
  direction: Direction;
  depth: number;
  role?: string | null;
}

export interface Membership {
  id: number;
  depth: number;
  role: string | null;
}

interface Step {
  near: number;
  far: number;
  role: string | null;
}

const pager = new Pager('membership', z.tuple([z.int32(), z.int32()]));

/** A resource's members or groups, by depth and then by id. */
export const listMemberships = batched(
  async (graph, roots: number[], request: MembershipRequest): Promise<Connection<Membership>[]> => {
    const [afterDepth, afterId] = pager.start(request) ?? [0, 0];
    const maxDepth = parseDepth(request.depth);
    const steps = await explore<Step>(graph, roots, maxDepth, async (ids, add) => {
      for (const step of await fetchSteps(graph, ids, request.direction))
        add(step.near, step.far, step);
    });
    return graph.session.inTurn(async () => {
      const lists: Connection<Membership>[] = [];
      for (const root of roots) {
        const found = await walkMemberships(steps, root, maxDepth, request, graph.deadline);
        const due = found.filter(({ depth, id }) => (depth - afterDepth || id - afterId) > 0);
        const lowest = firstByRank(due, ({ depth }) => depth, request.first + 1);
        const page = pager.cut(lowest, request.first, ({ depth, id }) => [depth, id]);
        graph.budget.load(page.items.length);
        lists.push(toConnection(graph, found.length, page));
      }
      return lists;
    });
  },
);

function fetchSteps(graph: GraphReader, ids: number[], direction: Direction): Promise<Step[]> {
  const { near, far } = edgeEnds(direction);
  return graph.query(sql`
    SELECT ${near} AS near, ${far} AS far,
           (array_agg(role ORDER BY ${CLAIM_ORDER}, role) FILTER (WHERE role IS NOT NULL))[1] AS role
    FROM edge JOIN scope ON scope.id = scope_id JOIN source ON source.id = source_id
    WHERE ${near} = ANY(${ids}) AND kind = 'membership' AND ${edgeHolds(graph)}
    GROUP BY ${near}, ${far}`);
}

/**
 * The role that counts is on the edge that touches the containing group: the first hop towards
 * members, the last towards groups. A role filter looks at every way in, not only the shortest, so
 * a direct Viewer who is also an Admin through a group is among the Admins.
 */
async function walkMemberships(
  steps: Map<number, Step[]>,
  root: number,
  maxDepth: number,
  { direction, role: wanted }: MembershipRequest,
  deadline: Deadline,
): Promise<Membership[]> {
  const found = new Map<number, Membership>();
  const visited = new Set<number>();
  let frontier = [root];
  for (let depth = 1; depth <= maxDepth && frontier.length > 0; depth++) {
    const next: number[] = [];
    for (const near of frontier) {
      const own = steps.get(near) ?? [];
      if (own.length > 0 && deadline.needsPause) await deadline.pause();
      for (const { far: id, role: ownRole } of own) {
        const role = direction === 'backward' && depth > 1 ? found.get(near)!.role : ownRole;
        const qualifies = !wanted || role === wanted;
        const known = found.get(id);
        if (qualifies && (!known || (known.depth === depth && sortsBefore(role, known.role)))) {
          found.set(id, { id, depth, role });
        }
        if (visited.has(id) || (!qualifies && direction === 'backward')) continue;
        visited.add(id);
        next.push(id);
      }
    }
    frontier = next;
  }
  return [...found.values()];
}

/** Of equally short ways in, the first role by name is shown, whatever the order of uploads. */
function sortsBefore(role: string | null, other: string | null): boolean {
  return role !== null && (other === null || role < other);
}
