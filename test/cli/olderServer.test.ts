import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { dbtProject } from '../connectors/dbt/artifacts';
import { headwater } from '../support/headwater';
import { scratchFile } from '../support/scratch';

/** Runs a command against a server whose schema lacks one field, and that has no data. */
async function runWithout(field: string, args: string[]) {
  const refusal = {
    message: `Cannot query field "${field}".`,
    extensions: { code: 'GRAPHQL_VALIDATION_FAILED' },
  };
  const writes = [];
  const older = createServer(async (request, response) => {
    const body = await text(request);
    if (request.url !== '/graphql' || body.includes('mutation')) writes.push(request.url);
    if (body.includes(field)) response.writeHead(400).end(JSON.stringify({ errors: [refusal] }));
    else response.end('{ "data": {} }');
  });
  await once(older.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(older.address() as AddressInfo).port}`;
  const ended = await headwater([...args, '--url', url]);
  older.close();
  return { ...ended, writes };
}

test('a server whose schema lacks a field is called older, with the remedy', async () => {
  const { code, stderr } = await runWithout('aliases', ['alias', 'list']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/is older .* Upgrade the server/)]);
  expect(stderr).toContain('Cannot query field "aliases".');
});

test.each([
  ['upload', () => ['upload', scratchFile('none.json', '[]'), '--source', 'db']],
  ['import', () => ['import', 'dbt', dbtProject('shop').write()]],
])('the gate of an %s sends nothing to a server that has no verdicts', async (_, command) => {
  expect(
    await runWithout('verdict', [...command(), '--dry-run', '--fail-on-impact']),
  ).toMatchObject({
    writes: [],
    code: 1,
    stderr: expect.stringMatching(/is older .* Upgrade the server/),
  });
});
