import { IdSet } from '../../model/IdSet';
import type { GraphReader } from '../GraphReader';
import { Effects, EffectTable, type Extent } from './Effects';
import {
  definersOfTables,
  dependents,
  holders,
  possibleDependents,
  type Rule,
  untracedDownstream,
} from './rules';

/** How the edges to follow differ from the stored ones. */
export interface Rewiring {
  isCut(from: number, to: number): boolean;
  addedFrom(id: number): number[];
}

/** The strongest effect on everything that a change reaches. docs/impact.md states the rules. */
export function spreadImpact(
  graph: GraphReader,
  changed: number[],
  rewiring?: Rewiring,
): Promise<Effects> {
  const ids = [...new Set(changed)].sort((a, b) => a - b);
  const spread = (): Promise<Effects> => new Spread(graph, rewiring).from(ids);
  return rewiring ? spread() : graph.session.store.impacts.get(graph, ids, spread);
}

/** Keeps each reply from Postgres, and the time between pauses, small. */
const CAUSES_AT_ONCE = 5_000;

/** Works with lists of rows of its table, which are all in the order of `nearestFirst`. */
class Spread {
  private readonly table = new EffectTable();
  private readonly reached = { WHOLE: new IdSet(), PARTIAL: new IdSet(), POSSIBLE: new IdSet() };

  constructor(
    private readonly graph: GraphReader,
    private readonly rewiring?: Rewiring,
  ) {}

  async from(changedIds: number[]): Promise<Effects> {
    const { table, reached } = this;
    for (const id of changedIds) reached.WHOLE.add(id);
    this.graph.budget.hold(reached.WHOLE.bytes);
    const changed = changedIds.map((id) => table.add(id, 'WHOLE'));
    const whole = await this.follow(changed, dependents, 'WHOLE');
    const broken = changed.concat(whole);
    const parts = await this.follow(broken, holders, 'PARTIAL');
    const untraced = await this.step(parts, untracedDownstream, 'POSSIBLE');
    const possible = this.merge(
      untraced,
      await this.follow(untraced, possibleDependents, 'POSSIBLE'),
    );
    const definers = await this.step(this.merge(broken, parts), definersOfTables, 'PARTIAL');

    const onlyPossible = possible.filter((row) => !reached.PARTIAL.has(table.idOf(row)));
    return new Effects(
      table,
      new Int32Array(whole.concat(this.merge(parts, definers), onlyPossible)),
    );
  }

  /** Applies a rule until it finds nothing more. */
  private async follow(causes: number[], rule: Rule, extent: Extent): Promise<number[]> {
    const found: number[] = [];
    for (let frontier = causes; frontier.length > 0;) {
      frontier = await this.step(frontier, rule, extent);
      for (const row of frontier) found.push(row);
    }
    return found.sort(this.table.nearestFirst);
  }

  /** Returns the new effects. Of several causes the first explains one, and so the nearest to the change. */
  private async step(causes: number[], rule: Rule, extent: Extent): Promise<number[]> {
    const { graph, table, rewiring } = this;
    const { WHOLE: whole, [extent]: reached } = this.reached;
    const followsEdges = rule === dependents || rule === possibleDependents;
    const found: number[] = [];
    let cause = 0;
    const affect = (id: number): void => {
      if (whole.has(id) || reached.has(id)) return;
      reached.add(id);
      found.push(table.add(id, extent, cause));
    };
    const affectUnlessCut = (id: number): unknown =>
      rewiring!.isCut(table.idOf(cause), id) || affect(id);

    for (let start = 0; start < causes.length; start += CAUSES_AT_ONCE) {
      const part = causes.slice(start, start + CAUSES_AT_ONCE);
      const visit = await rule(
        graph,
        part.map((row) => table.idOf(row)),
      );
      await graph.session.inTurn(async () => {
        const [rowsBefore, bytesBefore] = [found.length, reached.bytes];
        for (cause of part) {
          visit(table.idOf(cause), rewiring ? affectUnlessCut : affect);
          if (followsEdges) rewiring?.addedFrom(table.idOf(cause)).forEach(affect);
        }
        const rows = found.length - rowsBefore;
        graph.budget.hold(rows * 2 * EffectTable.ROW_BYTES + reached.bytes - bytesBefore);
      });
    }
    return found.sort(table.nearestFirst);
  }

  private merge(these: number[], those: number[]): number[] {
    return those.length === 0 ? these : these.concat(those).sort(this.table.nearestFirst);
  }
}
