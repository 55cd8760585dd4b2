import { DEFAULT_SCOPE } from '../../model/records';
import { PRIORITIES } from '../../model/sources';
import type { Context, Extract } from '../Connector';
import { buildProject } from './buildProject';
import { ColumnTracer } from './ColumnTracer';
import type { DbtOptions } from './connector';
import { DeclaredDependencies } from './DeclaredDependencies';
import { fillGaps } from './fillGaps';
import { findColumns } from './findColumns';
import { observeProject } from './observeProject';
import { readArtifacts } from './readArtifacts';

/** Reads a dbt project's artifacts as a snapshot of its source, by default `dbt.<project>`. */
export async function extractDbt(
  options: DbtOptions,
  { analyzer, stored, source: givenSource }: Context,
): Promise<Extract> {
  const artifacts = await readArtifacts(options.path);
  const project = buildProject(artifacts, options);
  const catalogErrors = (artifacts.catalog?.errors ?? []).map((error) => ({
    code: 'DBT_CATALOG_ERROR',
    message: `dbt could not read the whole catalog: ${error}`,
  }));
  const source = givenSource ?? `dbt.${project.name}`;
  const gaps = await fillGaps(project, source, stored);

  const tracer = new ColumnTracer(project, analyzer);
  const missingColumns = await findColumns(project, tracer);
  const declared = new DeclaredDependencies(project);
  const records = await observeProject(project, tracer, declared);
  const warnings = [gaps, catalogErrors, declared.warnings, tracer.warnings, missingColumns].flat();
  return {
    source,
    settings: { priority: PRIORITIES.dbt, openProperties: true },
    records,
    outcome: () => ({ completeScopes: [DEFAULT_SCOPE], warnings }),
  };
}
