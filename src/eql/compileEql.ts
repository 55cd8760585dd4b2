import type { GraphView } from '../model/GraphView';
import { mayHaveHealth } from '../model/health';
import { IdSet } from '../model/IdSet';
import { isDense, lookUp, selectIds } from '../model/idsInSql';
import { join, sql, type Sql } from '../model/sql';
import { asksForText, compilePropertyTest } from './compilePropertyTest';
import { isTransitive, linksAlong } from './relationships';
import { conjunctsOf, type Expression, type RelationshipTest } from './tree';

/*
 * A relationship test is never asked of one resource at a time. It becomes the set of ids that it is
 * true of, worked out once, from the inside outward: in memory beforehand where it can be
 * (`view.reached`), and else by the statement itself.
 *
 * The planner cannot guess the size of such a set, and a wrong guess can make it scan one for each
 * row. So each set passes through an array, which leaves it two choices, both linear: to look the
 * ids up in the primary key, or to hash them.
 */

/**
 * What a query matches, for use as `FROM ${from} AS resource WHERE ${where}`. `among` selects a few
 * ids, outside which nothing is wanted.
 */
export function compileEql(
  expression: Expression,
  view: GraphView,
  among?: Sql,
): { from: Sql; where: Sql } {
  const conjuncts = conjunctsOf(expression);
  const leader = among ? undefined : findLeader(conjuncts, view);
  const ids = among ?? (leader ? idSet(leader, view) : candidatesByHealth(conjuncts, view));
  if (!ids) return { from: view.resources, where: compileCondition(expression, view) };
  const rest = conjuncts.filter((it) => it !== leader).map((it) => compileCondition(it, view));
  return { from: lookUp(ids, view), where: join([sql`true`, ...rest], ' AND ') };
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
    case 'related': {
      const reached = view.reached?.get(expression);
      if (reached) return IdSet.of(reached).holds(sql`resource.id`);
      return sql`(resource.id IN (SELECT unnest(ARRAY(${idSet(expression, view)})))) IS TRUE`;
    }
    default:
      return compilePropertyTest(expression, view);
  }
}

/** Few resources have a health, so a query that asks for one need not look at the others. */
function candidatesByHealth(conjuncts: Expression[], { asOf }: GraphView): Sql | undefined {
  for (const test of asOf ? [] : conjuncts) {
    if (test.kind !== 'among' || test.negated || test.property.path.join() !== 'health') continue;
    return mayHaveHealth(test.values);
  }
  return undefined;
}

/** Whether an index finds what a query matches, so that the other resources need not be read. */
export function isIndexed(expression: Expression): boolean {
  return conjunctsOf(expression).some(
    (it) =>
      isRelational(it) ||
      (it.kind === 'among' && ['uri', 'type', 'tags'].some((name) => asksForText(it, name))),
  );
}

type Relational = RelationshipTest | { kind: 'or'; operands: RelationshipTest[] };

function isRelational(expression: Expression): expression is Relational {
  if (expression.kind === 'or') return expression.operands.every(({ kind }) => kind === 'related');
  return expression.kind === 'related';
}

/** The test whose ids are looked up: the one known to have fewest, unless they are most of the graph. */
function findLeader(conjuncts: Expression[], { reached }: GraphView): Relational | undefined {
  const sizeOf = (test: Expression): number => reached?.get(test)?.length ?? Number.MAX_VALUE;
  return conjuncts
    .filter(isRelational)
    .filter((it) => !isDense(reached?.get(it) ?? []))
    .sort((a, b) => sizeOf(a) - sizeOf(b))[0];
}

/** Selects the ids that a test is true of. */
export function idSet(set: Relational, view: GraphView): Sql {
  const reached = view.reached?.get(set);
  if (reached) return selectIds(reached);
  if (set.kind === 'or') {
    const sets = set.operands.map((it) => sql`(${idSet(it, view)})`);
    return join(sets, ' UNION ');
  }
  const { from, where } = compileEql(set.test, view);
  return followLinks(sql`SELECT id FROM ${from} AS resource WHERE ${where}`, set, view);
}

/** Selects the ids that are one link or more away from those that `starts` selects. */
function followLinks(starts: Sql, test: RelationshipTest, view: GraphView): Sql {
  const links = linksAlong(test.relationship, view, test.days);
  // Every link of the present starts at a resource, so `true` rules none out.
  const isAny = test.test.kind === 'constant' && test.test.value && !view.asOf;
  // As a join, the starts would not reach into the branches that dependencies are made of.
  const firstHop =
    test.relationship.link === 'dependency'
      ? sql`SELECT DISTINCT far FROM (${starts}) AS start, ${hopFrom(sql`start.id`, links)}`
      : sql`SELECT DISTINCT far FROM ${links} WHERE ${isAny ? sql`true` : sql`near IN (${starts})`}`;
  const hops = isTransitive(test.relationship) ? test.hops : 1;
  if (hops === 1) return firstHop;
  return hops === undefined ? allHops(firstHop, links) : someHops(firstHop, links, hops);
}

/** OFFSET 0 keeps each step a look-up, where the planner might scan every link at every level. */
function hopFrom(id: Sql, links: Sql): Sql {
  return sql`LATERAL (SELECT far FROM ${links} WHERE near = ${id} OFFSET 0) AS hop`;
}

function allHops(firstHop: Sql, links: Sql): Sql {
  return sql`
    WITH RECURSIVE reached (id) AS (
      ${firstHop}
      UNION
      SELECT far FROM reached, ${hopFrom(sql`reached.id`, links)}
    )
    SELECT id FROM reached`;
}

/** One row for each level: a row for each id and depth would go round every cycle until the limit. */
function someHops(firstHop: Sql, links: Sql, hops: number): Sql {
  return sql`
    WITH RECURSIVE level (depth, ids, earlier) AS (
      SELECT 1, ARRAY(${firstHop}), '{}'::int[] WHERE ${hops > 0}
      UNION ALL
      SELECT depth + 1,
             ARRAY(SELECT far FROM ${links} WHERE near = ANY(ids) EXCEPT SELECT unnest(earlier || ids)),
             earlier || ids
      FROM level WHERE depth < ${hops} AND ids <> '{}'
    )
    SELECT unnest(ids) FROM level`;
}
