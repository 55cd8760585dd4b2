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

/** A table of version N, and views whose only link to it is in their SQL. */
export function views(n: number) {
  const input = observe(`v.db.raw.input${n}`, 'table', { name: `version ${n}` });
  const readers = Array.from({ length: 10 }, (_, i) =>
    observe(`v.db.mart.view${i}`, 'table', {
      name: `version ${n}`,
      raw_code: `SELECT id FROM raw.input${n}`,
    }),
  );
  return [input, ...readers];
}

export const asLines = (records: unknown[]) => records.map((it) => `${JSON.stringify(it)}\n`);

/** Streams a version as a snapshot, a part at a time. Returns the HTTP status, or 0 for none. */
export async function sendVersion(server: TestServer, n: number, more: unknown[] = []) {
  async function* parts(lines = asLines([...version(n), ...more])) {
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
export async function listedVersion(server: TestServer, more: typeof views = () => []) {
  const { resources } = await server.query(`{ ${LIST} }`);
  // The columns of views are inferred after their run.
  const nodes = resources.nodes.filter(({ uri }) => !uri.includes('.column.'));
  const n = Number(nodes[0].name.split(' ')[1]);
  expect([...new Set(nodes.map(({ name }) => name))]).toEqual([`version ${n}`]);
  expect(uris(nodes)).toEqual(uris([...version(n), ...more(n)]));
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

/** Repeats `work` until the function that this returns is called, which throws what `work` threw. */
export function repeat(work: () => Promise<unknown>) {
  let stopped = false;
  const loop = (async () => {
    while (!stopped) await work();
  })();
  loop.catch(() => {});
  return () => ((stopped = true), loop);
}
