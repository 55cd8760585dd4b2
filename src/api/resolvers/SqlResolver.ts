import { Args, Ctx, Query, Resolver } from 'type-graphql';
import { z } from 'zod';
import { UserError } from '../../model/errors';
import { sizeOfResults } from '../../sql/sizeOfResults';
import type * as analysis from '../../sql/types';
import { AnalyzeSqlArgs } from '../args/AnalyzeSqlArgs';
import type { Context } from '../Context';
import { SqlStatement } from '../types/SqlStatement';

@Resolver()
export class SqlResolver {
  @Query(() => [SqlStatement], { description: 'The lineage of some SQL. Nothing is stored.' })
  async analyzeSql(
    @Ctx() { ingest, graph: { deadline, budget } }: Context,
    @Args() args: AnalyzeSqlArgs,
  ): Promise<SqlStatement[]> {
    const request = {
      ...args,
      schemas: parseSchemas(args.schemas),
      maxBytes: budget.bytesLeft / 2,
    };
    const stop = new AbortController();
    const work = ingest.analyzer.analyze(request, stop.signal);
    const statements = await deadline.race(work, () => stop.abort());
    budget.hold(sizeOfResults(statements));
    return statements.map(withDottedNames);
  }
}

function parseSchemas(given: unknown): analysis.TableSchema[] {
  const { data } = z.record(z.string(), z.array(z.string())).safeParse(given ?? {});
  if (!data) throw new UserError('"schemas" must look like {"db.schema.table": ["column"]}.');
  return Object.entries(data).map(([name, columns]) => ({ name: name.split('.'), columns }));
}

function withDottedNames(statement: analysis.SqlStatement): SqlStatement {
  const dotted = (parts: string[]): string => parts.join('.').toLowerCase();
  const columnName = (it: analysis.SourceColumn): string => dotted([...it.table, it.column]);
  return {
    ...statement,
    target: statement.target && dotted(statement.target),
    tables: statement.tables.map(dotted),
    columns: statement.columns.map(({ name, sources, traced }) => ({
      name: name.toLowerCase(),
      sources: sources.map(columnName),
      traced,
    })),
    references: statement.references.map((it) => ({ column: columnName(it), clause: it.clause })),
  };
}
