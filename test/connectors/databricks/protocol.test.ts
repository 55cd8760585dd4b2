import { databricks } from '../../../src/connectors/databricks/connector';
import { crawlDatabricks } from '../../../src/connectors/databricks/crawlDatabricks';
import { readCredentials } from '../../../src/connectors/databricks/DatabricksApi';
import { createContext } from '../../../src/connectors/runConnector';
import { addTable, addWork, PREFIX } from './fill';
import { CLIENT, StandIn, TOKEN } from './StandIn';

let workspace;
let expected;

beforeEach(async () => {
  workspace = await StandIn.start();
  await addTable(workspace, 'shop.raw.orders', ['id', 'total', 'status', 'day', 'note']);
  await addWork(workspace, [['shop.raw.orders.id', null]]);
  expected = await crawl();
  workspace.requests = [];
});
afterEach(() => workspace.stop());

function extract(options = {}, credentials = { token: TOKEN }) {
  const defaults = { host: workspace.url, warehouseId: 'wh1', statementTimeout: 60 };
  const context = createContext(databricks, { env: {}, stored: undefined });
  return crawlDatabricks({ ...defaults, ...options }, credentials, context);
}

async function crawl(options = undefined, credentials = undefined) {
  const records = [];
  for await (const record of extract(options, credentials).records) records.push(record);
  return records;
}

const count = (pattern) => workspace.requests.filter((request) => pattern.test(request)).length;

/** Answers the first `times` requests whose path matches. */
function answer(pattern, times, reply) {
  workspace.intercept = (request, response, next) =>
    pattern.test(request.path) && times-- > 0 ? reply(response) : next();
}

describe('results', () => {
  test('a statement is polled through PENDING and RUNNING', async () => {
    workspace.polls = 2;
    expect(await crawl()).toEqual(expected);
    expect(count(/^GET .*statements\/\d+$/)).toBe(2 * count(/^POST .*statements$/));
  });

  test.each([true, false])('every chunk is read (inline: %s)', async (inlineResults) => {
    workspace.rowsPerChunk = 2;
    expect(await crawl({ inlineResults })).toEqual(expected);
    expect(count(/chunks/)).toBe(2);
    expect(count(/storage/) === 0).toBe(inlineResults);
  });

  test('a chunk is not fetched until the one before it has been used', async () => {
    workspace.rowsPerChunk = 2;
    for await (const record of extract().records) if (record.properties.name === 'total') break;
    expect(count(/chunks/)).toBe(0);
  });

  test('the rows fetched do not grow with the number of queries', async () => {
    const fetched = () => workspace.statements.splice(0).reduce((sum, it) => sum + it.rowCount, 0);
    const before = fetched();
    for (const table of ['query.history', 'access.table_lineage', 'access.column_lineage']) {
      await workspace.tables.run(`INSERT INTO system.${table}
        SELECT t.* REPLACE (statement_id || n AS statement_id) FROM system.${table} t, range(9999) r(n)`);
    }
    const usage = (await crawl()).find((record) => record.scope === 'table_usage');
    expect(usage.properties.total_read_queries_14d).toBe(10_000);
    expect(fetched()).toBe(before);
  });

  test('results come inline where links are switched off', async () => {
    workspace.allowsLinks = false;
    expect(await crawl()).toEqual(expected);
  });

  test('an expired link is renewed', async () => {
    answer(/storage/, 1, (response) => response.sendStatus(403));
    expect(await crawl()).toEqual(expected);
  });

  test('storage that refuses is reported without the link', async () => {
    answer(/storage/, Infinity, (response) => response.sendStatus(403));
    await expect(crawl()).rejects.toThrow(
      /^The workspace's storage at [\d.:]+ refused a result with HTTP 403\. .*--inline-results\.$/,
    );
  });

  test.each([
    ['marked as truncated', (reply) => (reply.manifest.truncated = true)],
    ['short of its row count', (reply) => reply.manifest.total_row_count++],
  ])('a result %s stops the crawl', async (_, change) => {
    workspace.tamper = (sql, reply) => sql.includes('.columns') && change(reply);
    await expect(crawl()).rejects.toThrow('Databricks truncated a result.');
  });

  test('empty results give the workspace alone, and a warning', async () => {
    workspace.stop();
    workspace = await StandIn.start();
    const { records, outcome } = extract();
    const types = [];
    for await (const record of records) types.push(record.properties.type);
    expect(types).toEqual(['databricks_workspace']);
    expect(outcome().warnings).toMatchObject([{ code: 'NO_TABLES' }]);
  });
});

describe('failures', () => {
  test.each([
    ['429 with Retry-After', (response) => response.set('retry-after', '0').sendStatus(429)],
    ['429 without it', (response) => response.sendStatus(429)],
    ['503', (response) => response.sendStatus(503)],
    ['a dropped connection', (response) => response.socket.destroy()],
  ])('a request is repeated after %s', async (_, reply) => {
    answer(/statements/, 2, reply);
    expect(await crawl()).toEqual(expected);
  });

  test('retries end', async () => {
    answer(/statements/, Infinity, (response) => response.set('retry-after', '0').sendStatus(429));
    await expect(crawl()).rejects.toThrow('HTTP 429');
  });

  test('a failed statement is reported in its own words', async () => {
    await workspace.tables.run('ALTER TABLE system.query.history DROP read_bytes');
    await expect(crawl()).rejects.toThrow(/statement ended FAILED\. BAD_REQUEST .*read_bytes/);
  });

  test('a statement that takes too long is cancelled', async () => {
    workspace.polls = Infinity;
    await expect(crawl({ statementTimeout: 0.1 })).rejects.toThrow('Raise --statement-timeout');
    expect(count(/cancel$/)).toBe(1);
  });

  test('a wrong warehouse and a wrong host are named', async () => {
    await expect(crawl({ warehouseId: 'other' })).rejects.toThrow('No such warehouse.');
    answer(/./, 1, (response) => response.send('<html>Sign in</html>'));
    await expect(crawl()).rejects.toThrow('Is it a Databricks workspace?');
  });
});

describe('signing in', () => {
  test('a service principal signs in once', async () => {
    expect(await crawl({}, CLIENT)).toEqual(expected);
    expect(count(/oidc/)).toBe(1);
  });

  test('a token is renewed before it expires', async () => {
    workspace.tokenSeconds = 1;
    expect(await crawl({}, CLIENT)).toEqual(expected);
    expect(count(/oidc/)).toBe(count(/\/api\//));
  });

  test('a token that expires early is renewed', async () => {
    workspace.tamper = (sql) => sql.includes('.schemata') && workspace.tokens.clear();
    expect(await crawl({}, CLIENT)).toEqual(expected);
    expect(count(/oidc/)).toBe(2);
  });

  test('an expired personal token is not taken for a missing grant, nor printed', async () => {
    workspace.tamper = (sql) => sql.includes('.views') && workspace.tokens.clear();
    await expect(crawl()).rejects.toThrow(
      'Invalid access token ***"}). Set DATABRICKS_TOKEN to a valid token.',
    );
  });

  test('a wrong client secret is not printed', async () => {
    await expect(crawl({}, { ...CLIENT, clientSecret: 'wrong' })).rejects.toThrow(
      '"Basic ***"}). Check DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET.',
    );
  });

  test('credentials come from the environment', () => {
    expect(readCredentials({ DATABRICKS_TOKEN: 'abc\r\n' })).toEqual({ token: 'abc' });
    expect(() => readCredentials({ DATABRICKS_CLIENT_ID: 'a' })).toThrow(
      'set DATABRICKS_TOKEN, or',
    );
    expect(() => readCredentials({ DATABRICKS_TOKEN: 'a\nb' })).toThrow('holds a space');
  });

  test('a host may be pasted from a browser, but must not be plain HTTP', () => {
    expect(extract({ host: 'https://Acme.example.com/browse?o=1' }).source).toBe(
      'databricks.acme.example.com',
    );
    expect(extract().source).toBe(PREFIX);
    expect(() => extract({ host: 'http://acme.example.com' })).toThrow('only sent over HTTPS');
  });
});
