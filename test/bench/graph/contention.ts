import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { event } from '../../ingest/openlineage/events';
import { post } from '../../ingest/openlineage/post';
import { column, observe, table } from '../../support/observe';
import type { TestServer } from '../../support/TestServer';
import { times } from '../../support/times';
import { percentile, timeOnce } from './timing';

const SAMPLES = 15;
const PAUSE_MILLISECONDS = 100;
const TRICKLE_MILLISECONDS = 650;
/** An upload that waits for the trickle to stop would otherwise never return. */
const TRICKLED_VIEWS = 30;

const COLUMNS = times(20, (n) => `c${n}`);

/** The medians, in milliseconds, of a small write alone and beside other work. */
export async function measureUploadsBesideViews(server: TestServer) {
  const sources = times(20, (n) => `wh.db.raw.t${n}`);
  await server.upload(
    'tables',
    sources.flatMap((uri) => [table(uri), ...COLUMNS.map((name) => column(uri, name))]),
  );
  let serial = 0;
  const uploadViews = async (source: string, count: number, options = {}) => {
    const views = times(count, () => view(serial++));
    const { created, problems } = await server.upload(source, views, options);
    assert.deepEqual({ created, problems }, { created: count, problems: [] });
  };
  const uploadTable = async () =>
    assert.equal((await server.upload('small', [table(`small.t${serial++}`)])).created, 1);
  const uploadView = () => uploadViews('small', 1);

  const dryRun = () => uploadViews('gate', 600, { dryRun: true });
  const trickling = [];
  const trickle = async () => {
    trickling.push(uploadViews('bulk', 300));
    for (let sent = 0; sent < TRICKLED_VIEWS; sent++) {
      await setTimeout(TRICKLE_MILLISECONDS);
      trickling.push(uploadViews('trickle', 1));
    }
  };
  const besideTrickle = (work) => medianDuring(trickle, work).finally(() => Promise.all(trickling));
  const figures = {
    idleTable: await medianOf(uploadTable),
    idleView: await medianOf(uploadView),
    tableInDryRun: await medianDuring(dryRun, uploadTable),
    viewInDryRun: await medianDuring(dryRun, uploadView),
    tableInTrickle: await besideTrickle(uploadTable),
    viewInTrickle: await besideTrickle(uploadView),
  };
  console.error(figures);
  return figures;
}

/** The median time until a new job's first event is in the graph, by the jobs in its schema. */
export async function measureFirstEvents(server: TestServer) {
  let jobs = 0;
  const nextEvent = () => event('COMPLETE', 'run', 1, [`in${++jobs}`], [`out${jobs}`], `j${jobs}`);
  const send = async (path: string, body: unknown, pause: number) => {
    assert.equal((await post(server, path, body)).status, 200);
    while (!(await server.resource(`job.airflow.j${jobs}`, 'uri'))) await setTimeout(pause);
  };
  const among = async (count: number) => {
    while (jobs < count) {
      await send('/api/v1/lineage/batch', times(Math.min(1_000, count - jobs), nextEvent), 200);
    }
    // Lets the server's index and statistics catch up with the filling.
    await setTimeout(6_000);
    return medianOf(() => send('/api/v1/lineage', nextEvent(), 5));
  };
  const figures = { eventAmongFew: await among(100), eventAmongMany: await among(10_000) };
  console.error(figures);
  return figures;
}

/** Each has a text of its own, so that no cache can stand in for its analysis. */
function view(n: number) {
  const list = COLUMNS.map((name) => `a.${name} + b.${name} AS ${name}`).join(', ');
  const raw_code = `SELECT ${list} FROM raw.t${n % 20} a JOIN raw.t${(n + 1) % 20} b ON a.c0 = b.c0 WHERE a.c1 > ${n}`;
  return observe(`wh.db.mart.v${n}`, 'table', { raw_code });
}

/** The first five tries are the warm-up. */
async function medianOf(work: () => Promise<unknown>) {
  const samples = [];
  for (; samples.length < 5 + SAMPLES; await setTimeout(PAUSE_MILLISECONDS)) {
    samples.push(await timeOnce(work));
  }
  return percentile(samples.slice(5), 50);
}

/**
 * Every sample starts while the background work is under way, which is repeated until there are
 * enough. Samples start on a clock and do not wait for each other: otherwise one long stall would be
 * outvoted by the many quick uploads before it.
 */
async function medianDuring(background: () => Promise<unknown>, work: () => Promise<unknown>) {
  const samples: number[] = [];
  while (samples.length < SAMPLES) {
    let running = true;
    const round = background().finally(() => (running = false));
    const started = [];
    for (await setTimeout(300); running; await setTimeout(1_000)) started.push(timeOnce(work));
    await round;
    assert.notEqual(started.length, 0, 'The background work ended before an upload could start.');
    samples.push(...(await Promise.all(started)));
  }
  return percentile(samples, 50);
}
