import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { runSql, SERVER_URL } from '../support/TestDatabase';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';
import { event } from './openlineage/events';
import { post } from './openlineage/post';

(SERVER_URL ? describe : describe.skip)('the work of a small write, as Postgres counts it', () => {
  const server = useServer({ env: { HEADWATER_ADJACENCY_INDEX: 'false' } });

  /** A connection publishes its counts when it ends. */
  async function count(expression: string, table: string) {
    const { url } = server.database;
    await runSql(
      url,
      `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
       WHERE datname = current_database() AND application_name = 'headwater'`,
    );
    await eventually(() => server.query('{ aliases { from } }'));
    const counts = `SELECT ${expression} AS count FROM pg_stat_all_tables WHERE relname = $1`;
    return Number((await runSql(url, counts, [table]))[0].count);
  }

  async function countDuring(expression: string, table: string, work: () => Promise<unknown>) {
    const before = await count(expression, table);
    await work();
    return (await count(expression, table)) - before;
  }
  const ROWS_READ = 'seq_tup_read + idx_tup_fetch';

  test("small uploads add nothing to Postgres's own catalog", async () => {
    const view = observe('wh.small.s.v', 'table', { raw_code: 'select a from t' });
    const added = await countDuring('n_tup_ins', 'pg_class', async () => {
      await server.upload('small', [table('small.a', 'small.b'), view], { dryRun: true });
      await server.upload('small', [table('small.a', 'small.b'), view]);
      await server.upload('small', [table('small.a')], { snapshot: true });
      await server.recordUsage('small', [{ user: 'u', resource: 'small.a', at: new Date() }]);
    });
    expect(added).toBe(0);
  });

  test("replacing a resource's inputs does not read those that it had long ago", async () => {
    const replace = (round: number) =>
      server.upload('churn', [table('churn', ...times(300, (n) => `input.${round % 2}.${n}`))]);
    for (let round = 0; round < 60; round++) await replace(round);
    await runSql(server.database.url, 'ANALYZE');
    expect(await countDuring(ROWS_READ, 'edge', () => replace(60))).toBeLessThan(10 * 300);
  });

  test("a new job's first event does not read every job's claim on its schema", async () => {
    const job = (n) => event('COMPLETE', 'run', 1, [`in${n}`], [`out${n}`], `j${n}`);
    const send = async (events, last) => {
      await post(server, '/api/v1/lineage/batch', events);
      await eventually(async () =>
        expect(await server.resource(`job.airflow.j${last}`, 'uri')).not.toBeNull(),
      );
    };
    await send(times(1_000, job), 999);
    await runSql(server.database.url, 'ANALYZE');
    expect(
      await countDuring(ROWS_READ, 'observation', () => send([job(1_000)], 1_000)),
    ).toBeLessThan(200);
  });
});
