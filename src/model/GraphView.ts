import type { Sql } from './sql';

/** The graph that a query is asked of: now, or as of a moment. */
export interface GraphView {
  asOf?: Date;
  /** A subquery with the columns of `resource`, and `present` for those in the graph. */
  resources: Sql;
  /** The condition that a row of `edge` holds. */
  edgeHolds: Sql;
  /** The condition that a row of `usage` counts. */
  usageWithin(days?: number): Sql;
  /** How many dependents the resources in question have, by id, if the query needs that. */
  dependentCounts?: Sql;
  /** The ids that each relationship test of the query is true of, where memory could tell. */
  reached?: ReadonlyMap<object, Int32Array>;
}
