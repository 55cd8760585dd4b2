import { compilePropertyTest } from './compilePropertyTest';
import { followLinks } from './followLinks';
import type { GraphView } from './GraphView';
import { join, sql, type Sql } from '../model/sql';
import type { Expression, RelationshipTest } from './tree';

/*
 * A relationship test is never asked of one resource at a time. It becomes the set of ids that it is
 * true of, worked out once, from the inside outward.
 *
 * The planner cannot guess the size of such a set, and a wrong guess can make it scan one for each
 * row. So each set passes through an array, which leaves it two choices, both linear: to look the
 * ids up in the primary key, or to hash them.
 */

/** What a query matches, for use as `FROM ${from} AS resource WHERE ${where}`. */
export function compileEql(expression: Expression, view: GraphView): { from: Sql; where: Sql } {
  const conjuncts = expression.kind === 'and' ? expression.operands : [expression];
  const leader = conjuncts.find(isIdSet);
  if (!leader) return { from: view.resources, where: compileCondition(expression, view) };
  const rest = conjuncts.filter((it) => it !== leader).map((it) => compileCondition(it, view));
  return {
    from: sql`(
      SELECT * FROM ${view.resources} AS resource
      WHERE id = ANY(ARRAY(${idSet(leader, view)})) OFFSET 0)`,
    where: join([sql`true`, ...rest], ' AND '),
  };
}

/** A query as a condition on a row named `resource`. */
export function compileCondition(expression: Expression, view: GraphView): Sql {
  switch (expression.kind) {
    case 'constant':
      return expression.value ? sql`true` : sql`false`;
    case 'not':
      return sql`NOT (${compileCondition(expression.operand, view)})`;
    case 'and':
    case 'or': {
      const operands = expression.operands.map((it) => compileCondition(it, view));
      return sql`(${join(operands, ` ${expression.kind} `)})`;
    }
    case 'related':
      return sql`(resource.id IN (SELECT unnest(ARRAY(${idSet(expression, view)})))) IS TRUE`;
    default:
      return compilePropertyTest(expression, view);
  }
}

type IdSet = RelationshipTest | { kind: 'or'; operands: RelationshipTest[] };

function isIdSet(expression: Expression): expression is IdSet {
  if (expression.kind === 'or') return expression.operands.every(({ kind }) => kind === 'related');
  return expression.kind === 'related';
}

function idSet(set: IdSet, view: GraphView): Sql {
  if (set.kind === 'or') {
    const sets = set.operands.map((it) => sql`(${idSet(it, view)})`);
    return join(sets, ' UNION ');
  }
  const { from, where } = compileEql(set.test, view);
  return followLinks(sql`SELECT id FROM ${from} AS resource WHERE ${where}`, set, view);
}
