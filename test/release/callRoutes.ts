import { event, table as dataset } from '../ingest/openlineage/events';
import { table } from '../support/observe';
import type { TestServer } from '../support/TestServer';
import { ORDERS } from './inputs';

const ACCOUNT = '/v1/accounts/1';
const LIST = `${ACCOUNT}/data_model/list`;

/** Text that is for people to read, or that differs from run to run. Only its type is compared. */
const FREE_TEXT = /^(message|error|reason|url|requestId|\w+(At|_at))$/;

/** Calls each route that returns JSON, with good input and bad. Returns the statuses and bodies. */
export async function callRoutes(server: TestServer) {
  const replies = [];
  async function call(method: string, path: string, value?: unknown, name = path) {
    const headers = { 'content-type': 'application/json' };
    const response = await server.fetch(path, { method, headers, body: JSON.stringify(value) });
    const text = await response.text();
    const body = JSON.parse(text, (key, it) => (it && FREE_TEXT.test(key) ? typeof it : it));
    replies.push({ request: `${method} ${name}`, status: response.status, body });
    return JSON.parse(text);
  }

  await call('GET', '/healthz');
  await call('GET', '/readyz');
  await call('POST', `${ACCOUNT}/resource_types`, { type: 'campaign', description: 'Ads' });

  await call('POST', '/v1/sources/db/runs', [...ORDERS, { uri: 'bad' }]);
  await call('POST', '/v1/sources/db/runs?dryRun', [table('db.s.new')]);
  await call('POST', '/v1/sources/db/runs?snapshot', []);
  await call('POST', `${ACCOUNT}/integrations/etl/run`, table('db.s.report', 'db.s.orders'));
  const { upload } = await call('POST', `${ACCOUNT}/integrations/etl/prepare-upload`, {});
  await call('PUT', new URL(upload.url).pathname, [table('db.s.signed')], 'the signed URL');

  const related = 'properties=uri,description&relationships=parent,upstream';
  await call('GET', LIST);
  await call('GET', `${LIST}?${related}&sorting=-name`);
  await call('GET', `${LIST}?${related}&extended_relationships=true`);
  await call('GET', `${LIST}?page=2&page_size=1&include_count=false`);
  await call('GET', `${LIST}?eql=type`);

  // The events that are queued come last, since the server makes their runs in its own time.
  const good = event('COMPLETE', 'first', 1, ['raw'], ['clean']);
  const doubtful = event('COMPLETE', 'second', 2, [dataset('raw', { schema: 1 })], ['clean']);
  await call('POST', '/v1/sources/jobs/openlineage', [good, {}]);
  for (const body of [good, doubtful, {}]) await call('POST', '/api/v1/lineage', body);
  await call('POST', '/api/v1/lineage/batch', [good, doubtful, {}]);
  return replies;
}
