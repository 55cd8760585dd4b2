import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { Client } from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import type { Subject } from './Subject';
import { median, timeOnce } from './timing';

/** Plain SQL on two plain tables of the same resources and edges, in a database of their own. */
export function plainSql(url: string, subject: Subject, { withCounts }: { withCounts: boolean }) {
  return withClient(url, async (client) => {
    await client.query(`
      CREATE TABLE resource (
        id int PRIMARY KEY, uri text COLLATE "C" UNIQUE, type text, name text, parent_id int, properties jsonb);
      CREATE INDEX ON resource (parent_id);
      CREATE INDEX ON resource (type);
      CREATE TABLE edge (from_id int, to_id int, kind text, PRIMARY KEY (from_id, to_id, kind));
      CREATE INDEX ON edge (to_id)`);
    const copy = await timeOnce(async () => {
      for (const [table, file] of [
        ['resource', subject.files.resources],
        ['edge', subject.files.edges],
      ]) {
        await pipeline(createReadStream(file), client.query(copyFrom(`COPY ${table} FROM STDIN`)));
      }
    });
    await client.query('VACUUM ANALYZE');
    return {
      copy,
      cte: await hubByCte(client, subject),
      ...(withCounts && { countsByCte: await countsByCte(client, subject) }),
    };
  });
}

/** Only a limit on depth ends this on a cycle. It is given the least that gives the right answer. */
async function hubByCte(client: Client, { answers: { hub } }: Subject) {
  const ask = () =>
    client.query(
      `WITH RECURSIVE walk (id, depth) AS (
         SELECT $1::int, 0
         UNION SELECT to_id, depth + 1 FROM walk JOIN edge ON from_id = id
         WHERE kind = 'lineage' AND depth < $2
       ), page AS (
         SELECT id, min(depth) AS depth, count(*) OVER ()::int AS total FROM walk WHERE depth > 0
         GROUP BY id ORDER BY 2, 1 LIMIT 100
       )
       SELECT uri, name, depth, total FROM page JOIN resource USING (id) ORDER BY depth, id`,
      [hub.id, hub.greatestDepth],
    );
  assert.equal((await ask()).rows[0].total, hub.downstream.total);
  return median(ask);
}

async function countsByCte(client: Client, subject: Subject) {
  const ask = () =>
    client.query(
      `SELECT (
         WITH RECURSIVE walk (id) AS (
           SELECT to_id FROM edge WHERE from_id = root AND kind = 'lineage'
           UNION SELECT to_id FROM walk JOIN edge ON from_id = id WHERE kind = 'lineage')
         SELECT count(*)::int FROM walk) AS count
       FROM unnest($1::int[]) AS root`,
      [subject.answers.firstTableIds],
    );
  assert.deepEqual(
    (await ask()).rows.map((it) => it.count),
    subject.answers.counts,
  );
  return median(ask);
}

/** What the nested EQL asks, as one statement on Headwater's own tables. */
export function nestedEqlBySql(url: string, subject: Subject) {
  return withClient(url, async (client) => {
    const open = `kind = 'lineage' AND closed_revision IS NULL`;
    const ask = () =>
      client.query(`
        WITH RECURSIVE feeding (id) AS (
          SELECT from_id FROM resource JOIN edge ON to_id = id
          WHERE type = 'looker_dashboard' AND ${open} AND EXISTS (
            SELECT FROM usage WHERE resource_id = id AND at >= now() - interval '7 days')
          UNION SELECT from_id FROM feeding JOIN edge ON to_id = id WHERE ${open}
        )
        SELECT uri, name, count(*) OVER ()::int AS total FROM feeding JOIN resource USING (id)
        WHERE type = 'table' AND observed AND EXISTS (
          SELECT FROM edge JOIN resource input ON input.id = from_id
          WHERE to_id = feeding.id AND ${open} AND input.properties -> 'tags' ? 'refund')
        ORDER BY uri LIMIT 100`);
    assert.equal((await ask()).rows[0].total, subject.answers.eql.total);
    return median(ask);
  });
}

async function withClient<Result>(url: string, work: (client: Client) => Promise<Result>) {
  const client = new Client(url);
  await client.connect();
  try {
    // The settings that Headwater gives its own heavy statements.
    await client.query(`SET jit = off; SET work_mem = '64MB'`);
    return await work(client);
  } finally {
    await client.end();
  }
}
