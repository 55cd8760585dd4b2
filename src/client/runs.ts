import { UserError } from '../model/errors';
import type { ApiClient } from './ApiClient';
import { gql, type ResultOf } from './gql';

const TALLY = gql(`fragment RunTally on Run {
  id source { name } status dryRun startedAt finishedAt
  received created updated unchanged removed invalid unknownTypes error
}`);

const REPORT = gql(
  `query RunReport($id: ID!) {
    run(id: $id) {
      ...RunTally
      problems(first: 10000) { totalCount nodes { severity code message index file line uri } }
    }
  }`,
  TALLY,
);

/** For a server of the first release, whose problems have no `file`. */
const REPORT_WITHOUT_FILES = gql(
  `query RunReportWithoutFiles($id: ID!) {
    run(id: $id) {
      ...RunTally
      problems(first: 10000) { totalCount nodes { severity code message index line uri } }
    }
  }`,
  TALLY,
);

export type RunReport = NonNullable<ResultOf<typeof REPORT_WITHOUT_FILES>['run']>;

/** Returns a run's counts and its first 10,000 problems. */
export async function loadRunReport(
  client: ApiClient,
  id: string,
  { withFiles }: { withFiles: boolean },
): Promise<RunReport> {
  const { run } = await (withFiles
    ? client.request(REPORT, { id })
    : client.request(REPORT_WITHOUT_FILES, { id }));
  if (!run) throw new UserError(`There is no run ${id}.`, 'NOT_FOUND');
  return run;
}

const PROBE = gql(`query StoresPlaces {
  __typename
  run(id: 1) @skip(if: true) { problems(first: 1) { nodes { file } } }
}`);

/** Whether the server keeps the files and lines of a run's problems. The first release does not. */
export function storesPlaces(client: ApiClient): Promise<boolean> {
  return client.supports(PROBE);
}
