import { columnUri } from '../../model/buildUri';
import { normalizeDataType } from '../../model/normalizeDataType';
import type { Observation, Properties } from '../../model/records';
import type { Warning } from '../Connector';
import { Claims } from './Claims';
import { currentRuns } from './currentRuns';
import { type FacetValues, type JobHistory, keyOf, type Name, type Run } from './JobHistory';
import { jobUri, locateDataset, type Location } from './naming';

/** Edges from inputs to outputs grow as their product. */
const MAX_PAIRS = 100_000;
/** And they add up over the runs that count. */
const MAX_EDGES = 1_000_000;

type Facets = Partial<FacetValues>;

/** All that a job's scope holds: the job, its datasets and their columns, and the edges. */
export function observeJob(history: JobHistory): { records: Observation[]; warnings: Warning[] } {
  const observer = new JobObserver(history);
  for (const run of currentRuns(history.runs)) observer.observeRun(run);
  return { records: observer.claims.observations(), warnings: observer.warnings };
}

class JobObserver {
  readonly claims = new Claims();
  readonly warnings: Warning[] = [];
  /** By dataset. The job's own are under the empty key. */
  private readonly facets = new Map<string, Facets>();
  private readonly jobUri?: string;

  constructor({ job, facets }: JobHistory) {
    for (const { dataset, name, value } of facets) {
      const key = dataset ? keyOf(dataset) : '';
      this.facets.set(key, { ...this.facets.get(key), [name]: value ?? undefined });
    }
    if (!job) return;
    this.jobUri = jobUri(job);
    this.claims.describe(this.jobUri, jobProperties(job, this.facets.get('') ?? {}));
  }

  observeRun(run: Run): void {
    const { claims, jobUri } = this;
    const inputs = run.inputs.map((dataset) => this.observeDataset(dataset));
    const outputs = run.outputs.map((dataset) => this.observeDataset(dataset));
    if (jobUri) {
      for (const input of inputs) claims.link(jobUri, 'upstream', input);
      for (const output of outputs) claims.link(jobUri, 'defines', output);
    }

    if (claims.edgeCount >= MAX_EDGES) {
      const message = `The job has over ${MAX_EDGES} edges, so the inputs and outputs of its older runs are linked only through the job.`;
      this.warnings.push({ code: 'TOO_MANY_PAIRS', message, uri: jobUri });
    } else if (inputs.length * outputs.length <= MAX_PAIRS) {
      for (const output of outputs)
        for (const input of inputs) claims.link(output, 'upstream', input);
    } else {
      const message = `A run has over ${MAX_PAIRS} pairs of an input and an output, so they are linked only through the job.`;
      this.warnings.push({ code: 'TOO_MANY_PAIRS', message, uri: jobUri });
    }

    for (const { input, inputColumn, output, outputColumn, clause } of run.columnFlows) {
      const source = this.observeColumn(input, inputColumn);
      const target = outputColumn
        ? this.observeColumn(output, outputColumn)
        : this.locate(output).uri;
      claims.link(target, 'upstream_fields', source, clause);
    }
  }

  private observeDataset(dataset: Name): string {
    const { uri, name, subtype, technology, database, schema } = this.locate(dataset);
    const facets = this.facets.get(keyOf(dataset)) ?? {};
    const shared = { database_technology: technology, database_database: database?.name };
    if (database) {
      const properties = { type: 'database', name: database.name, database_technology: technology };
      this.claims.describe(database.uri, properties);
    }
    if (schema) {
      const properties = { type: 'database_schema', name: schema.name, ...shared };
      this.claims.describe(schema.uri, { ...properties, parent_container: database?.uri });
    }
    this.claims.describe(uri, {
      type: 'table',
      name,
      subtype,
      ...shared,
      database_schema: schema?.name,
      parent_container: schema?.uri,
      description: facets.documentation,
      native_owners: facets.ownership,
    });
    for (const [index, field] of (facets.schema ?? []).entries()) {
      this.observeColumn(dataset, field.name, {
        description: field.description || undefined,
        ordinal_position: index + 1,
        native_data_type: field.type || undefined,
        normalized_data_type: field.type ? normalizeDataType(field.type) : undefined,
      });
    }
    return uri;
  }

  /** A column of a dataset that no run lists is only referred to, and so stays a placeholder. */
  private observeColumn(dataset: Name, name: string, properties?: Properties): string {
    const table = this.locate(dataset).uri;
    const uri = columnUri(table, name);
    if (this.claims.has(table)) {
      this.claims.describe(uri, { type: 'column', name, parent_container: table, ...properties });
    }
    return uri;
  }

  /** Other tools know a table by its name, and not by the path that it is stored at. */
  private locate(dataset: Name): Location {
    const location = locateDataset(dataset);
    const table = this.facets.get(keyOf(dataset))?.symlinks?.[0];
    return table && location.subtype === 'file' ? locateDataset(table, true) : location;
  }
}

function jobProperties(job: Name, facets: Facets): Observation['properties'] {
  const { documentation, ownership, sql, parent } = facets;
  const container = parent && { uri: jobUri(parent), name: parent.name };
  const hasParent = container && container.uri !== jobUri(job);
  return {
    type: 'job',
    name: job.name,
    namespace: job.namespace,
    description: documentation,
    native_owners: ownership,
    raw_code: sql,
    // The parent is observed by its own events, which may never come.
    container_chain: hasParent
      ? [{ ...container, native_type: 'job', normalized_type: 'job' }]
      : undefined,
  };
}
