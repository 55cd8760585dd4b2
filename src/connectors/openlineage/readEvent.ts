import type { z } from 'zod';
import { quote, UserError } from '../../model/errors';
import type { SqlClause } from '../../model/records';
import { parseUri } from '../../model/uri';
import type { Warning } from '../Connector';
import { columnLineageSchema, datasetSchema, eventSchema, facetSchemas } from './eventSchemas';
import {
  type ColumnFlow,
  type Facet,
  type JobHistory,
  MAX_HISTORY_CHARACTERS,
  type Name,
  type Run,
} from './JobHistory';
import { mergeHistories } from './mergeHistories';
import { jobUri, locateDataset } from './naming';

const JOB_FACETS = ['documentation', 'ownership', 'sql'] as const;
const DATASET_FACETS = ['documentation', 'ownership', 'schema', 'symlinks'] as const;
/** About what a column flow takes as JSON besides its names. */
const FLOW_CHARACTERS = 120;

export interface ReadEvent {
  /** The URI of the job or, for a dataset event, of the dataset. */
  scope: string;
  history: JobHistory;
  warnings: Warning[];
}

/** Reduces a run, job or dataset event to what bears on lineage. */
export function readEvent(value: unknown): ReadEvent {
  const { data: event, fault } = parseWith(eventSchema, value);
  if (!event) throw new UserError(fault);
  const { job, dataset } = event;
  const uri = job ? jobUri(job) : dataset && locateDataset(dataset).uri;
  if (!uri) throw new UserError('An OpenLineage event needs a "job" or a "dataset".');
  return new EventReader(event, parseUri(uri)).read();
}

class EventReader {
  private readonly at: number;
  private readonly run: Run & { columnFlows: ColumnFlow[] };
  private readonly facets: Facet[] = [];
  private readonly warnings: Warning[] = [];
  private flowCharacters = 0;

  constructor(
    private readonly event: z.output<typeof eventSchema>,
    private readonly scope: string,
  ) {
    this.at = event.eventTime.getTime();
    // A job or dataset event states lineage at once, like a run that starts and completes.
    this.run = {
      id: event.run?.runId ?? event.eventTime.toISOString(),
      startedAt: this.at,
      completed: !event.run || event.eventType === 'COMPLETE',
      inputs: [],
      outputs: [],
      columnFlows: [],
    };
  }

  read(): ReadEvent {
    const { job, run, dataset, inputs, outputs } = this.event;
    if (job) {
      for (const name of JOB_FACETS) this.readFacet(name, job.facets[name]);
      this.readFacet('parent', run?.facets.parent ?? run?.facets.parentRun);
      for (const input of inputs ?? []) this.readDataset('inputs', input);
    }
    for (const output of (job ? outputs : [dataset]) ?? []) this.readDataset('outputs', output);

    const name = job ? { namespace: job.namespace, name: job.name } : undefined;
    const history = mergeHistories([{ job: name, facets: this.facets, runs: [this.run] }]);
    return { scope: this.scope, history, warnings: this.warnings };
  }

  private readDataset(side: 'inputs' | 'outputs', value: unknown): void {
    const parsed = this.check(datasetSchema, value, 'BAD_DATASET', `one of the ${side}`);
    if (!parsed) return;
    const { facets, ...dataset } = parsed;
    this.run[side].push({ ...dataset, at: this.at });
    for (const name of DATASET_FACETS) this.readFacet(name, facets[name], dataset);

    if (side === 'inputs' || !facets.columnLineage) return;
    const what = `the facet "columnLineage" of ${quote(dataset.name)}`;
    const lineage = this.check(columnLineageSchema, facets.columnLineage, 'BAD_FACET', what);
    if (lineage) for (const flow of columnFlows(dataset, lineage)) this.addFlow(flow);
  }

  /** Each flow repeats the names of its output, so a small event can make a large history. */
  private addFlow(flow: ColumnFlow): void {
    const { input, inputColumn, output, outputColumn = '' } = flow;
    const names = [
      input.namespace,
      input.name,
      inputColumn,
      output.namespace,
      output.name,
      outputColumn,
    ];
    this.flowCharacters += names.reduce((sum, name) => sum + name.length, FLOW_CHARACTERS);
    if (this.flowCharacters > MAX_HISTORY_CHARACTERS) {
      throw new UserError(
        `The event's column lineage takes more than the limit of ${MAX_HISTORY_CHARACTERS} ` +
          'characters, with the names of both ends counted for each input of a column.',
      );
    }
    this.run.columnFlows.push(flow);
  }

  private readFacet(name: Facet['name'], facet: unknown, dataset?: Name): void {
    if (facet == null) return;
    const what = `the facet "${name}" of ${dataset ? quote(dataset.name) : 'the job'}`;
    const isDeleted = (facet as { _deleted?: unknown })._deleted === true;
    const schema: z.ZodType<Facet['value']> = facetSchemas[name];
    const value = isDeleted ? null : this.check(schema, facet, 'BAD_FACET', what);
    const isEmpty = value === '' || (Array.isArray(value) && value.length === 0);
    if (value !== undefined && !isEmpty) this.facets.push({ dataset, name, at: this.at, value });
  }

  private check<T>(
    schema: z.ZodType<T>,
    value: unknown,
    code: string,
    what: string,
  ): T | undefined {
    const { data, fault } = parseWith(schema, value);
    if (fault) this.warnings.push({ code, message: `Skipped ${what}. ${fault}`, uri: this.scope });
    return data;
  }
}

type ColumnLineage = z.output<typeof columnLineageSchema>;

const CLAUSES = new Map<unknown, SqlClause>([
  ['JOIN', 'JOIN'],
  ['FILTER', 'WHERE'],
  ['GROUP_BY', 'GROUP_BY'],
  ['SORT', 'ORDER_BY'],
  ['WINDOW', 'WINDOW'],
  ['CONDITIONAL', 'CONDITIONAL'],
]);

/** A direct input flows into its column. An indirect one, or one of the dataset, into the whole. */
function columnFlows(output: Name, { fields, dataset }: ColumnLineage): ColumnFlow[] {
  const flowsOf = (inputs: ColumnLineage['dataset'], outputColumn?: string): ColumnFlow[] =>
    inputs.flatMap(({ field: inputColumn, transformations, ...input }) => {
      const flow = { input, inputColumn, output };
      const steps = transformations.length > 0 ? transformations : [{ type: 'DIRECT' }];
      return steps.map(({ type, subtype }): ColumnFlow => {
        const isDirect = outputColumn !== undefined && type !== 'INDIRECT';
        if (isDirect) return { ...flow, outputColumn, clause: 'SELECT' };
        return { ...flow, clause: CLAUSES.get(subtype) };
      });
    });
  return [
    ...[...fields].flatMap(([column, { inputFields }]) => flowsOf(inputFields, column)),
    ...flowsOf(dataset),
  ];
}

export type Parsed<Value> = { data: Value; fault?: never } | { data?: never; fault: string };

/** The value, or its first fault as a sentence such as `"job.name" is required.` */
function parseWith<Value>(schema: z.ZodType<Value>, value: unknown): Parsed<Value> {
  const { data, error } = schema.safeParse(value, { error: wordIssue });
  if (!error) return { data };
  const [{ path, message }] = error.issues;
  return { fault: `${path.length > 0 ? quote(path.join('.')) : 'It'} ${message}.` };
}

function wordIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_type') return `must be a JSON ${issue.expected}`;
  return issue.code === 'too_big' ? `is longer than the limit of ${issue.maximum}` : 'is not valid';
}
