import { Args, Ctx, Query, Resolver } from 'type-graphql';
import { z } from 'zod';
import { UserError } from '../../model/errors';
import type * as analysis from '../../sql/types';
import { AnalyzeSqlArgs } from '../args/AnalyzeSqlArgs';
import type { Context } from '../Context';
import { SqlStatement } from '../types/SqlStatement';

@Resolver()
export class SqlResolver {
  @Query(() => [SqlStatement], { description: 'The lineage of some SQL. Nothing is stored.' })
  async analyzeSql(
    @Ctx() { ingest }: Context,
    @Args() args: AnalyzeSqlArgs,
  ): Promise<SqlStatement[]> {
    const statements = await ingest.analyzer.analyze({
      ...args,
      schemas: parseSchemas(args.schemas),
    });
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
