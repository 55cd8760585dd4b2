import { setTimeout } from 'node:timers/promises';
import { observe } from '../support/observe';
import type { TestServer } from '../support/TestServer';

export const TABLES = 600;

/**
 * Version N of one source: tables that all read its hub. Against the version before, half are
 * changed, half are new and as many retire, and every edge moves, so any part of a run would show.
 */
export function version(n: number) {
  const name = `version ${n}`;
  const tables = Array.from({ length: TABLES }, (_, i) =>
    observe(`v.table${i % 2 ? i : `${i}.${n}`}`, 'table', { name }, { upstream: [`v.hub${n}`] }),
  );
  return [observe(`v.hub${n}`, 'table', { name }, { upstream: ['v.root'] }), ...tables];
}

export const asLines = (records: unknown[]) => records.map((it) => `${JSON.stringify(it)}\n`);

/** Streams a version as a snapshot, a part at a time. Answers the HTTP status, or 0 for none. */
export async function sendVersion(server: TestServer, n: number) {
  async function* parts(lines = asLines(version(n))) {
    while (lines.length > 0) yield await setTimeout(5, Buffer.from(lines.splice(0, 100).join('')));
  }
  try {
    const init = { method: 'POST', body: parts(), duplex: 'half' } as RequestInit;
    const response = await server.fetch('/v1/sources/versions/runs?snapshot&force', init);
    await response.text();
    return response.status;
  } catch {
    return 0;
  }
}

const LIST = 'resources(first: 10000) { nodes { uri name } }';
const WALK = 'resource(uri: "v.root") { downstream(depth: -1, first: 10000) { nodes { uri } } }';
const uris = (items: { uri: string }[]) => items.map(({ uri }) => uri).sort();

/** Which version the listing shows. It fails unless that is one version, whole. */
export async function listedVersion(server: TestServer) {
  const { nodes } = (await server.query(`{ ${LIST} }`)).resources;
  const n = Number(nodes[0].name.split(' ')[1]);
  expect([...new Set(nodes.map(({ name }) => name))]).toEqual([`version ${n}`]);
  expect(uris(nodes)).toEqual(uris(version(n)));
  return n;
}

/** Which version a walk shows. It fails unless that is one version, whole. */
export async function walkedVersion(server: TestServer) {
  const { nodes } = (await server.query(`{ ${WALK} }`)).resource.downstream;
  const n = Number(nodes[0].uri.replace('v.hub', ''));
  expect(uris(nodes)).toEqual(uris(version(n)));
  return n;
}

export async function countRuns(server: TestServer, status: string) {
  const { runs } = await server.query('{ runs(first: 10000) { nodes { status } } }');
  return runs.nodes.filter((run) => run.status === status).length;
}

/** Repeats `work` until the function that this answers is called, which throws what `work` threw. */
export function repeat(work: () => Promise<unknown>) {
  let stopped = false;
  const loop = (async () => {
    while (!stopped) await work();
  })();
  loop.catch(() => {});
  return () => ((stopped = true), loop);
}
