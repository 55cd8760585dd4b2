import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { column, observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';
import { expectCount, expectTexts, useBrowser } from './useBrowser';

const server = useServer();
const tab = useBrowser(server);

const AMOUNT = 'shop.payments.column.amount';
const READERS = Array.from({ length: 1019 }, (_, index) => `shop.reader_${index}`);
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();

const cards = () => tab.page.locator('.card header a');
const expectCards = (...names: string[]) => expectTexts(cards(), names, { anyOrder: true });
const rowsOf = (section: string) => tab.section(section).locator('tbody tr');

beforeAll(async () => {
  const { invalid } = await server.upload('shop', [
    observe('shop', 'database'),
    observe('shop.marts', 'database_schema', { parent_container: 'shop' }),
    table('shop.payments', 'shop.export'),
    column('shop.payments', 'amount'),
    column('shop.payments', 'method'),
    observe(
      'shop.orders',
      'table',
      {
        description: 'One row for each order.',
        tags: ['gold'],
        meta: { owner: 'finance@example.com' },
        parent_container: 'shop.marts',
      },
      { upstream: ['shop.payments'], definers: ['shop.build'] },
    ),
    column('shop.orders', 'total', AMOUNT),
    observe('shop.build', 'dbt_model', { raw_code: 'select amount as total from payments' }),
    observe(
      'shop.large',
      'table',
      {},
      {
        upstream: ['shop.orders'],
        upstream_fields: [{ uri: 'shop.orders.column.total', clauses: ['WHERE'] }],
      },
    ),
    observe('shop.board', 'looker_dashboard', { name: '=Board' }, { upstream: ['shop.large'] }),
    observe('shop.team', 'user_group', {}, { members: [{ uri: 'shop.analyst', role: 'Admin' }] }),
    observe('shop.analyst', 'user'),
    table('shop.hub'),
    ...READERS.map((uri) => table(uri, 'shop.hub')),
  ]);
  expect(invalid).toBe(0);
  await server.recordUsage('usage', [
    { user: 'recent@example.com', resource: 'shop.orders', at: daysAgo(2), count: 9 },
    { user: 'earlier@example.com', resource: 'shop.orders', at: daysAgo(20), count: 5 },
    { user: 'earliest@example.com', resource: 'shop.orders', at: daysAgo(50) },
  ]);
});

describe('search', () => {
  test('finds by name, counts by type, and opens a result', async () => {
    await tab.open('/');
    await tab.page.getByRole('searchbox').fill('payments');
    await tab.link('payments').click();
    await expectTexts(tab.page.getByRole('heading', { level: 1 }), ['payments']);
    await tab.page.goBack();
    expect(await tab.page.getByRole('searchbox').inputValue()).toBe('payments');

    await tab.button('EQL').click();
    await tab.page.getByLabel('EQL query').fill('uri ~ "^shop.payments"');
    await tab.page.keyboard.press('Enter');
    const types = tab.page.getByRole('navigation', { name: 'Types' }).getByRole('link');
    await expectTexts(types, ['All 3', 'Column 2', 'Table 1']);
    await types.nth(1).click();
    await expectTexts(tab.page.locator('tbody a'), ['payments.amount', 'payments.method']);
  });

  test('marks a syntax error where it is', async () => {
    await tab.open('/', { mode: 'eql', q: 'name = "🙂" adn true' });
    await expectTexts(tab.page.getByRole('alert').locator('mark'), ['adn']);
  });

  test('pages, and says how many there are', async () => {
    await tab.open('/', { mode: 'eql', q: 'name ~ "^reader"' });
    await tab.page.getByText('50 of 1,019').waitFor();
    await tab.button('Show more').click();
    await expectCount(tab.page.locator('tbody tr'), 100);
  });

  test('finds what has a tag', async () => {
    await tab.open('/resource', { uri: 'shop.orders' });
    await tab.link('gold').click();
    await expectTexts(tab.page.locator('tbody a'), ['orders']);
  });
});

describe('details', () => {
  test('show what is known of a table', async () => {
    await tab.open('/resource', { uri: 'shop.orders', tab: 'details' });
    await expectTexts(tab.page.getByLabel('Containers').getByRole('link'), ['shop', 'marts']);
    await expectTexts(tab.section('Description').locator('p'), ['One row for each order.']);
    await expectTexts(rowsOf('Columns'), ['total Trace · Impact']);
    await expectTexts(tab.section('Code of its definer, build').locator('pre'), [
      'select amount as total from payments',
    ]);
    const time = expect.stringMatching(/\d:\d\d/);
    await expectTexts(tab.section('About').locator('dd'), [
      'shop.orders',
      'finance@example.com',
      'build',
      'shop',
      time,
      time,
    ]);
  });

  test('show users over 14, 30 and 60 days', async () => {
    await tab.open('/resource', { uri: 'shop.orders', tab: 'details' });
    const users = ['recent@example.com', 'earlier@example.com', 'earliest@example.com'];
    for (const [index, days] of [14, 30, 60].entries()) {
      await tab.button(`${days} days`).click();
      await expectTexts(rowsOf('Users').getByRole('link'), users.slice(0, index + 1));
    }
  });

  test('show members with their roles', async () => {
    await tab.open('/resource', { uri: 'shop.team' });
    await expectTexts(rowsOf('Members'), ['analyst Admin Direct']);
  });
});

describe('the picture', () => {
  test('runs left to right, expands and collapses both ways, and marks a placeholder', async () => {
    await tab.open('/resource', { uri: 'shop.orders', depth: 1 });
    await expectCards('payments', 'orders', 'large');
    await tab.button('Expand downstream of large').click();
    await tab.button('Expand upstream of payments').click();
    const names = ['shop.export', 'payments', 'orders', 'large', '=Board'];
    await expectCards(...names);
    await expectCount(tab.page.locator('.canvas g.arrow'), 4);
    await expectTexts(tab.card('shop.export').locator('small'), ['Placeholder']);
    const byLeft = await cards().evaluateAll((links) =>
      links
        .sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x)
        .map((link) => link.textContent),
    );
    expect([...byLeft]).toEqual(names);

    await tab.button('Collapse downstream of orders').click();
    await expectCards('shop.export', 'payments', 'orders');
  });

  test('traces a column by keyboard, names a clause, and keeps that in the address', async () => {
    await tab.open('/resource', { uri: 'shop.payments', depth: 1 });
    await tab.button('Columns of payments').press('Space');
    await expectTexts(tab.card('payments').locator('.column'), ['amount', 'method']);
    await tab.page.keyboard.press('Tab');
    await tab.page.keyboard.press('Enter');
    const expectTrace = async () => {
      await expectTexts(tab.page.locator('[data-lit=true]'), ['amount', 'total']);
      await expectTexts(tab.page.locator('.clause'), ['WHERE']);
      await expectCount(tab.page.locator('g.arrow.field'), 1);
      await expectCount(tab.page.locator('g.arrow.statement'), 1);
    };
    await expectTrace();
    await tab.page.reload();
    await expectTrace();
    await tab.button('Path only').click();
    await expectCards('payments', 'orders', 'large');
    await tab.button('Stop tracing').click();
    await expectCards('shop.export', 'payments', 'orders');
  });

  test('says how many more a hub has, and can show hundreds of them', async () => {
    await tab.open('/resource', { uri: 'shop.hub' });
    for (const shown of [7, 17, 34, 68, 136, 272]) {
      await expectCount(cards(), shown + 1);
      await tab.button(`${(READERS.length - shown).toLocaleString('en-US')} more`).press('Enter');
    }
    await expectCount(cards(), 545);
    await tab.page.getByLabel('Go to').selectOption({ index: 300 });
    const uri = await tab.page.getByLabel('Go to').inputValue();
    await tab.link(uri.replace('shop.', '')).click();
    await expectCards('hub', uri.replace('shop.', ''));
  });

  test('draws cycles, and an edge between cards that came separately', async () => {
    await server.upload('loops', [
      table('l.a', 'l.a', 'l.c'),
      table('l.b', 'l.a'),
      table('l.c', 'l.b'),
    ]);
    await tab.open('/resource', { uri: 'l.a', depth: 1 });
    await expectCards('a', 'b', 'c');
    await expectCount(tab.page.locator('g.arrow'), 4);
    await expectCount(tab.page.getByRole('button', { name: /^Expand/ }), 0);
  });

  test('shows the lineage as it was, with what has been retired', async () => {
    const first = await server.upload('past', [table('p.old'), table('p.view', 'p.old')]);
    await server.upload('past', [table('p.new'), table('p.view', 'p.new')], { snapshot: true });
    await tab.open('/resource', { uri: 'p.view', asOf: first.finishedAt });
    await expectCards('old', 'view');
    await tab.link('old').click();
    await tab.page.getByText('retired').waitFor();
    await tab.page.goBack();
    await tab.button('Back to now').click();
    await expectCards('new', 'view');

    await tab.page.getByLabel('As of').fill('2020-01-01T09:00');
    await tab.page.getByText('did not know of this resource at that time').waitFor();
    expect(new URL(tab.page.url()).searchParams.get('asOf')).toBe('2020-01-01T00:00:00.000Z');
  });
});

describe('impact', () => {
  const download = async (file: string) => {
    const [saved] = await Promise.all([
      tab.page.waitForEvent('download'),
      tab.button(`Download ${file}`).click(),
    ]);
    return parse<Record<string, string>>(readFileSync(await saved.path()), {
      bom: true,
      columns: true,
    });
  };

  test('says what a column affects and why, and whom to warn', async () => {
    await tab.open('/resource', { uri: 'shop.payments', tab: 'impact' });
    await tab.page.getByRole('combobox').selectOption('amount');
    await expectTexts(rowsOf('Affected').filter({ hasText: 'whole' }), [
      'orders.total Column whole payments.amount → orders.total',
      'large Table whole payments.amount → orders.total → large',
      '=Board Looker dashboard whole payments.amount → orders.total → large → =Board',
    ]);
    await expectTexts(tab.section('Owners to warn').locator('.tag'), ['finance@example.com']);
    await expectTexts(rowsOf('Users to warn').getByRole('link'), [
      'recent@example.com',
      'earlier@example.com',
    ]);

    expect((await download('affected.csv'))[2]).toEqual({
      uri: 'shop.board',
      name: "'=Board",
      type: 'looker_dashboard',
      extent: 'WHOLE',
      path: `${AMOUNT} > shop.orders.column.total > shop.large > shop.board`,
    });
    expect((await download('users.csv')).map((row) => row.uses)).toEqual(['9', '5']);
  });

  test('downloads every page', async () => {
    await tab.open('/resource', { uri: 'shop.hub', tab: 'impact' });
    const rows = await download('affected.csv');
    expect(rows.map((row) => row.uri).sort()).toEqual(READERS.toSorted());
  });
});

test("a source's runs show their problems and changes", async () => {
  await server.upload('nightly', [table('n.kept'), table('n.dropped')]);
  const changed = observe('n.kept', 'table', { description: 'Kept.' }, { upstream: ['n.input'] });
  const misspelt = observe('n.bad', 'table', { descripton: '' });
  const { id } = await server.upload('nightly', [changed, misspelt], { snapshot: true });
  await tab.open('/sources');
  await tab.link('nightly').click();
  await expectCount(rowsOf('Runs of nightly'), 2);
  await tab.link(`Run ${id}`).click();
  await expectTexts(rowsOf('Problems'), [
    expect.stringMatching(/^error Record 2 n.bad .*descripton/),
  ]);
  await expectTexts(
    rowsOf('Changes to resources'),
    ['changed kept Table description', 'removed dropped Table'],
    { anyOrder: true },
  );
  await expectTexts(rowsOf('Changes to edges'), ['added lineage n.input n.kept']);
  await tab.link('dropped').click();
  await tab.page.getByText('retired').waitFor();
});
