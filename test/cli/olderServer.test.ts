import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { headwater } from '../support/headwater';

test('a server whose schema lacks a field is called older, with the remedy', async () => {
  const refusal = {
    message: 'Cannot query field "aliases" on type "Query".',
    extensions: { code: 'GRAPHQL_VALIDATION_FAILED' },
  };
  const older = createServer(async (request, response) => {
    await json(request);
    response.writeHead(400).end(JSON.stringify({ errors: [refusal] }));
  });
  await once(older.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(older.address() as AddressInfo).port}`;
  const { code, stderr } = await headwater(['alias', 'list', '--url', url]);
  older.close();
  expect([code, stderr]).toEqual([1, expect.stringMatching(/is older .* Upgrade the server/)]);
  expect(stderr).toContain(refusal.message);
});
