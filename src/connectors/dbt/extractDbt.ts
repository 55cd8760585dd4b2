import { DEFAULT_SCOPE } from '../../model/records';
import { PRIORITIES } from '../../model/sourceSettings';
import { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { Extract } from '../Extract';
import { buildProject, type ProjectOptions } from './buildProject';
import { ColumnTracer } from './ColumnTracer';
import { DeclaredDependencies } from './DeclaredDependencies';
import { fillGaps, type Recall } from './fillGaps';
import { findColumns } from './findColumns';
import { observeProject } from './observeProject';
import { readArtifacts } from './readArtifacts';

/** Reads a dbt project's artifacts as a snapshot of the source `dbt.<project>`. */
export async function extractDbt(
  path: string,
  options: ProjectOptions,
  recall: Recall,
): Promise<Extract> {
  const artifacts = await readArtifacts(path);
  const project = buildProject(artifacts, options);
  const catalogErrors = (artifacts.catalog?.errors ?? []).map((error) => ({
    code: 'DBT_CATALOG_ERROR',
    message: `dbt could not read the whole catalog: ${error}`,
  }));
  const gaps = await fillGaps(project, recall);

  const analyzer = new SqlAnalyzer({ workers: 1 });
  try {
    const tracer = new ColumnTracer(project, analyzer);
    const missingColumns = await findColumns(project, tracer);
    const declared = new DeclaredDependencies(project);
    const records = await observeProject(project, tracer, declared);
    const warnings = [
      gaps,
      catalogErrors,
      declared.warnings,
      tracer.warnings,
      missingColumns,
    ].flat();
    return {
      source: `dbt.${project.name}`,
      settings: { priority: PRIORITIES.dbt, openProperties: true },
      records,
      outcome: () => ({ completeScopes: [DEFAULT_SCOPE], warnings }),
    };
  } finally {
    await analyzer.close();
  }
}
