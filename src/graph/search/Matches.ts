import DataLoader from 'dataloader';
import { empty, join, raw, sql, type Sql } from '../../db/sql';
import type { GraphReader } from '../GraphReader';

/** One thing to find out about the matches. */
export interface Question {
  /** What it needs of each, as named expressions on `resource`. */
  columns?: Sql;
  /** A statement on `match` that selects one value, which is JSON and never NULL. */
  answer: Sql;
}

/** Well within the columns that Postgres allows a statement. */
const QUESTIONS_IN_A_STATEMENT = 100;

/**
 * The resources that pass a filter. Nothing is read until something is asked, and what is asked
 * together is answered by one statement, which evaluates a costly filter once.
 */
export class Matches {
  private readonly loader = new DataLoader(
    (questions: readonly Question[]) => this.answer(questions),
    { maxBatchSize: QUESTIONS_IN_A_STATEMENT },
  );

  constructor(
    private readonly graph: GraphReader,
    /** FROM and WHERE, for rows named `resource`. */
    private readonly source: Sql,
    private readonly isCostly: boolean,
  ) {}

  ask<Answer>(question: Question): Promise<Answer> {
    return this.loader.load(question) as Promise<Answer>;
  }

  private async answer(questions: readonly Question[]): Promise<unknown[]> {
    const columns = [sql`0 AS key`, ...questions.flatMap((it) => it.columns ?? [])];
    const names = questions.map((_, i) => raw(`answer_${i}`));
    const answers = questions.map(({ answer }, i) => sql`(${answer})::text AS ${names[i]}`);
    // The answers come as one row, so Postgres must hold them back if they would not fit.
    const size = join(
      names.map((name) => sql`octet_length(${name})::bigint`),
      ' + ',
    );
    const { graph, isCostly } = this;
    const [row] = await graph.query<object>(sql`
      WITH match AS ${isCostly ? empty : sql`NOT MATERIALIZED`} (
        SELECT ${join(columns)} ${this.source})
      SELECT ${join(names.map((name) => sql`${name}::json`))}
      FROM (SELECT ${join(answers)} OFFSET 0) AS it
      WHERE ${size} <= ${Math.floor(graph.budget.bytesLeft / 2)}`);
    return row ? Object.values(row) : graph.budget.refuseAsTooLarge();
  }
}
