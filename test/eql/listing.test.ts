import { column, observe } from '../support/observe';
import { useServer } from '../support/TestServer';
import { find, load, RESOURCES } from './find';

describe('search', () => {
  const server = useServer();
  beforeAll(() =>
    load(server, [
      observe('a.orders_archive'),
      column('a.orders_archive', 'orders'),
      column('a.orders_archive', 'id'),
      observe('b.orders', 'table', { name: 'ORDERS' }),
      observe('c.ledger', 'table', { description: 'Paid orders, by customer.' }),
      observe('d.order_items'),
      observe('d.items_by_order'),
      observe('e.1', 'tableau_dashboard', { name: '销售订单明细表' }),
      observe('e.2', 'tableau_dashboard', { name: '订单' }),
      observe('e.3', 'tableau_dashboard', { name: 'Tax 100%' }),
      ...Array.from({ length: 1100 }, (_, i) => observe(`z.part${i}`)),
    ]),
  );

  test('ranks exact names first, tables before columns, and typos last', async () => {
    expect(await find(server, { search: 'Orders', first: 2 })).toEqual([
      'b.orders',
      'a.orders_archive.column.orders',
      'a.orders_archive',
      'c.ledger',
      'a.orders_archive.column.id',
      'd.order_items',
      'd.items_by_order',
    ]);
  });

  test.each([
    ['order items', ['d.order_items', 'd.items_by_order']],
    ['ledg', ['c.ledger']],
    ['edge', ['c.ledger']],
    ['le', ['c.ledger']],
    ['legder', ['c.ledger']],
    ['txa', ['e.3']],
    ['piad', ['c.ledger']],
    ['custommerr', ['c.ledger']],
    ['订单', ['e.2', 'e.1']],
    ['销售　明细', ['e.1']],
    ['B.Orders', ['b.orders', 'c.ledger', 'd.items_by_order']],
    ['%', ['e.3']],
    ["'; --\0\\", []],
    ['ledger archive', []],
  ])('for %s', async (search, expected) => {
    expect(await find(server, { search })).toEqual(expected);
  });

  test('loses nothing when a word starts very many others', async () => {
    expect(await find(server, { search: 'part' })).toHaveLength(1100);
  });

  test('combines with EQL and with an order', async () => {
    const orderBy = [{ property: 'name' }];
    expect(await find(server, { search: 'orders', eql: 'has parent()', orderBy })).toEqual([
      'a.orders_archive.column.id',
      'a.orders_archive.column.orders',
    ]);
  });

  test('refuses too many words', async () => {
    const { message } = await server.refusal(RESOURCES, { search: 'a '.repeat(33) });
    expect(message).toContain('32 words');
  });
});

describe('ordering and counting', () => {
  const server = useServer();
  const ascending = [-1.5, 9, 10, 1e300, '2026-01-01T12:00:00+05:00', '2026-01-01 08:00', 'a', 'B'];
  const uris = ascending.map((_, i) => `r.${9 - i}`);
  beforeAll(() =>
    load(server, [
      ...ascending.map((size, i) => observe(uris[i], 'table', { size, tags: [`t${i % 2}`] })),
      observe('r.0', 'database', { tags: ['t0', 't0', 'x'] }),
      observe('r.1', 'database', { tags: [] }),
      column('r.0', 'a'),
      column('r.0', 'b'),
    ]),
  );
  const eql = 'type != "column"';

  test.each([1, 3, 100])('pages of %i keep the order, with absent values last', async (first) => {
    const by = (...orderBy) => find(server, { eql, orderBy, first });
    expect(await by({ property: 'size' })).toEqual([...uris, 'r.0', 'r.1']);
    const descending = [...uris.toReversed(), 'r.0', 'r.1'];
    expect(await by({ property: 'size', descending: true })).toEqual(descending);
    const mixed = await by({ property: 'type' }, { property: 'uri', descending: true });
    expect(mixed).toEqual(['r.1', 'r.0', ...uris]);
  });

  test('a cursor is refused by another order, and when it is made up', async () => {
    const { resources } = await server.query(RESOURCES, { orderBy: [{ property: 'size' }] });
    const cursor = resources.pageInfo.endCursor;
    const [list] = JSON.parse(Buffer.from(cursor, 'base64url').toString());
    const forged = Buffer.from(JSON.stringify([list, ['x', 'y', '', '']])).toString('base64url');
    for (const [property, after] of [
      ['tags', cursor],
      ['size', forged],
      ['size', 'nonsense'],
    ]) {
      const refusal = await server.refusal(RESOURCES, { orderBy: [{ property }], after });
      expect(refusal.code).toBe('INVALID_CURSOR');
    }
  });

  test('counts cover every page, and each element of a list once', async () => {
    const { resources } = await server.query(`{
      resources(first: 1) {
        tags: countsBy(property: "tags") { value count }
        type: countsBy(property: "type", first: 1) { value count }
        odd: countsBy(property: "it's \\"odd\\"") { value count }
      }
    }`);
    expect(resources).toEqual({
      tags: [
        { value: 't0', count: 5 },
        { value: 't1', count: 4 },
        { value: null, count: 3 },
        { value: 'x', count: 1 },
      ],
      type: [{ value: 'table', count: 8 }],
      odd: [{ value: null, count: 12 }],
    });
  });

  test("each resource's children are counted apart", async () => {
    const { resources } = await server.query(`{
      resources(types: ["database"]) { nodes { children { countsBy(property: "type") { count } } } }
    }`);
    expect(resources.nodes.map((it) => it.children.countsBy)).toEqual([[{ count: 2 }], []]);
  });

  test('a misspelt property gets a suggestion', async () => {
    const { message } = await server.refusal(RESOURCES, { orderBy: [{ property: 'siez' }] });
    expect(message).toBe('No resource has the property "siez". Did you mean "size"?');
  });
});
