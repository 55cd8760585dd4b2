import type { Client } from '../Client';

/** Whether the server keeps the files and lines of a run's problems. The first release does not. */
export function storesPlaces(client: Client): Promise<boolean> {
  return client.supports('run(id: 1) { problems(first: 1) { nodes { file } } }');
}
