import type { ApiClient } from '../../client/ApiClient';
import { gql } from '../../client/gql';

const PROBE = gql(`query StoresPlaces {
  __typename
  run(id: 1) @skip(if: true) { problems(first: 1) { nodes { file } } }
}`);

/** Whether the server keeps the files and lines of a run's problems. The first release does not. */
export function storesPlaces(client: ApiClient): Promise<boolean> {
  return client.supports(PROBE);
}
