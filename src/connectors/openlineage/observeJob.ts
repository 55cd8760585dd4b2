import { quote } from '../../model/errors';
import type { Observation, RelationshipName, SqlClause } from '../../model/records';
import { uriFault } from '../../model/uri';
import type { Warning } from '../Connector';
import { Observations } from '../kit/Observations';
import { columnRecord, containerRecords, tableRecord } from '../kit/warehouseRecords';
import { FlowTable } from './FlowTable';
import {
  type ColumnFlow,
  currentRuns,
  type FacetValues,
  type JobHistory,
  keyOf,
  type Name,
  type Run,
} from './JobHistory';
import { jobUri, locateDataset, type Location } from './naming';

/** Edges from inputs to outputs grow as their product. */
const MAX_PAIRS = 100_000;
/** And they add up over the runs that count. */
const MAX_EDGES = 1_000_000;

type Facets = Partial<FacetValues>;

/** All that a job's scope holds: the job, its datasets and their columns, and the edges. */
export function observeJob(history: JobHistory): { records: Observation[]; warnings: Warning[] } {
  const observer = new JobObserver(history);
  const runs = currentRuns(history.runs);
  for (const run of runs) observer.observeRun(run);
  const table = new FlowTable([history]);
  for (const id of table.idsOf(runs)) observer.observeFlow(table.flows[id]);
  return { records: observer.observations.toRecords(), warnings: observer.warnings };
}

class JobObserver {
  readonly observations = new Observations();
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
    const properties = jobProperties(job, this.facets.get('') ?? {});
    this.observations.add({ uri: this.jobUri, properties });
  }

  observeRun(run: Run): void {
    const { observations, jobUri } = this;
    const inputs = run.inputs.map((dataset) => this.observeDataset(dataset));
    const outputs = run.outputs.map((dataset) => this.observeDataset(dataset));
    if (jobUri) {
      for (const input of inputs) this.link(jobUri, 'upstream', input);
      for (const output of outputs) this.link(jobUri, 'defines', output);
    }

    if (observations.edgeCount >= MAX_EDGES) {
      const message = `The job has over ${MAX_EDGES} edges, so the inputs and outputs of its older runs are linked only through the job.`;
      this.warnings.push({ code: 'TOO_MANY_PAIRS', message, uri: jobUri });
    } else if (inputs.length * outputs.length <= MAX_PAIRS) {
      for (const output of outputs)
        for (const input of inputs) this.link(output, 'upstream', input);
    } else {
      const message = `A run has over ${MAX_PAIRS} pairs of an input and an output, so they are linked only through the job.`;
      this.warnings.push({ code: 'TOO_MANY_PAIRS', message, uri: jobUri });
    }

    if (run.lostFlows) {
      const message =
        `Column lineage of the run ${quote(run.id)} was dropped when a newer run replaced it, and a ` +
        "late event has made it count again. Some may be missing until the job's next run completes.";
      const uri = jobUri ?? outputs[0];
      this.warnings.push({ code: 'COLUMN_LINEAGE_DROPPED', message, uri });
    }
  }

  observeFlow({ input, inputColumn, output, outputColumn, clause }: ColumnFlow): void {
    const source = this.observeColumn(input, inputColumn);
    const target = outputColumn
      ? this.observeColumn(output, outputColumn)
      : this.locate(output).uri;
    this.link(target, 'upstream_fields', source, clause);
  }

  /** A URI that is too long is left out here, or it would cost `uri` all its other edges. */
  private link(uri: string, name: RelationshipName, other: string, clause?: SqlClause): void {
    if (!this.observations.has(uri) || other === uri || uriFault(other)) return;
    this.observations.link(uri, name, clause ? { uri: other, clauses: [clause] } : other);
  }

  private observeDataset(dataset: Name): string {
    const location = this.locate(dataset);
    const { documentation, ownership, schema = [] } = this.facets.get(keyOf(dataset)) ?? {};
    const extra = {
      subtype: location.subtype,
      description: documentation,
      native_owners: ownership,
    };
    const columns = schema.map(({ name, type, description }, index) => {
      const facts = { name, position: index + 1, dataType: type || undefined };
      return columnRecord(location.uri, facts, { description: description || undefined });
    });
    const records = [...containerRecords(location), tableRecord(location, extra), ...columns];
    for (const record of records) this.observations.add(record);
    return location.uri;
  }

  /** A column of a dataset that no run lists is only referred to, and so stays a placeholder. */
  private observeColumn(dataset: Name, name: string): string {
    const table = this.locate(dataset).uri;
    const column = columnRecord(table, { name });
    if (this.observations.has(table)) this.observations.add(column);
    return column.uri;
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
