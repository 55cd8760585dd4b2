import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';
import { aliases, times } from '../support/times';

const server = useServer({ env: { NODE_OPTIONS: '--max-old-space-size=128' } });
const metrics = async () => (await server.fetch('/metrics')).text();

async function statementsOf(query: string) {
  const count = async () =>
    Number(/^headwater_sql_statements_total (\d+)/m.exec(await metrics())[1]);
  const before = await count();
  await server.query(query);
  return (await count()) - before;
}

beforeAll(async () => {
  await server.upload('wide', [table('wide', ...times(15_000, (n) => `input.${n}`))]);
  await eventually(async () => expect(await metrics()).not.toMatch(/index_loaded{.*} 0/));
  await server.upload('late', [
    observe('late.report', 'job', { native_owners: ['ann'] }, { upstream: ['wide'] }),
  ]);
});

test.each([
  ['impact(uris: ["wide"])', 'owners'],
  ['impact(uris: ["wide"])', 'blindSpots { code }'],
])('%s works out %s once, however often it is asked', async (parent, field) => {
  expect(await statementsOf(`{ ${parent} { ${aliases(100, field)} } }`)).toBeLessThan(60);
});

test('the warnings about a filter of an impact come in the order of any other list', async () => {
  const { extensions } = await server.request(
    `{ impact(uris: ["wide"]) { affected(types: ["second"], eql: "type = 'first'") { totalCount } } }`,
  );
  expect(extensions.warnings.map(({ message }) => /"(\w+)"/.exec(message)[1])).toEqual([
    'first',
    'second',
  ]);
});

test('many relationship tests in one request do not use the heap up', async () => {
  const lists = aliases(800, 'resources(eql: "has upstream(false)") { totalCount }');
  expect(Object.values(await server.query(`{ ${lists} }`))).toEqual(
    times(800, () => ({ totalCount: 0 })),
  );
});
