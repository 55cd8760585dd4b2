import type { Join, Name } from '../syntax/tree';
import { combine } from './Lineage';
import { candidatesIn, choose } from './resolveColumn';
import { resolveExpression } from './resolveExpression';
import { concat, type Reach, type Resolved, resolveRelation } from './resolveFrom';
import { columnsCalled, isColumn, isGap, newColumn, type Row, without } from './Row';
import type { Scope } from './Scope';

export function resolveJoin(join: Join, { outer, before }: Reach): Resolved {
  const left = resolveRelation(join.left, { outer, before });
  const right = resolveRelation(join.right, { outer, before: concat(before, left) });
  const both = concat(left, right);

  // Some dialects let ON see past a comma, but the join's own sides come first.
  const scope = outer.child(before.row, before.bindings).child(both.row, both.bindings);
  for (const condition of join.on)
    outer.findings.refer(resolveExpression(condition, scope), 'JOIN');

  const shared = join.using === 'natural' ? commonNames(left.row, right.row, scope) : join.using;
  const merged = shared.map((name) => {
    const sides = [left, right].map(({ row }) =>
      choose(candidatesIn(row, name, scope.dialect), [name], scope),
    );
    outer.findings.refer(combine(sides), 'JOIN');
    // An outer join fills the shared column from the side that it keeps.
    const lineage =
      join.type === 'left' ? sides[0] : join.type === 'right' ? sides[1] : combine(sides);
    return newColumn(columnsCalled(left.row, name, scope.dialect)[0]?.name ?? name, lineage);
  });

  if (join.type === 'semi') return left;
  if (merged.length === 0) return both;
  const others = [left, right].flatMap(({ row }) => without(row, shared, scope.dialect));
  if (!['duckdb', 'sqlite'].includes(scope.dialect))
    return { ...both, row: [...merged, ...others] };
  // These two leave a shared column where it was on the left.
  const inPlace = left.row.map(
    (field) => merged.find(({ key }) => isColumn(field) && key === field.key) ?? field,
  );
  const unplaced = merged.filter((column) => !inPlace.includes(column));
  return { ...both, row: [...inPlace, ...unplaced, ...without(right.row, shared, scope.dialect)] };
}

function commonNames(left: Row, right: Row, { dialect, findings }: Scope): Name[] {
  for (const gap of [...left, ...right].filter(isGap)) findings.reportGap(gap);
  return left
    .filter(isColumn)
    .flatMap(({ name }) => (name && columnsCalled(right, name, dialect).length > 0 ? [name] : []));
}
