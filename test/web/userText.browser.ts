import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { eventually } from '../support/eventually';
import { observe } from '../support/observe';
import { useServer } from '../support/TestServer';
import { expectCount, expectTexts, useBrowser } from './useBrowser';

const server = useServer();
const tab = useBrowser(server);

test('markup is shown as text', async () => {
  const markup = '<img src=/x onerror="document.title=1"><b>bold\\d</b>';
  const properties = { name: markup, description: markup, raw_code: markup, tags: [markup] };
  await server.upload('text', [
    observe('t.input'),
    observe('t.marked', 'table', properties, { upstream: ['t.input'] }),
  ]);
  const views = [
    ['/', { q: 'bold' }, 'tbody'],
    ['/resource', { uri: 't.marked' }, '.card'],
    ['/resource', { uri: 't.marked', tab: 'details' }, 'section > pre'],
    ['/resource', { uri: 't.input', tab: 'impact' }, 'tbody'],
  ] as const;
  for (const [path, params, place] of views) {
    await tab.open(path, params);
    await tab.page.locator(place).filter({ hasText: markup }).waitFor();
    await expectCount(tab.page.locator('main img, main b'), 0);
  }

  await tab.link(markup).click();
  await tab.page.locator('.resource-header .tag').click();
  await expectTexts(tab.page.locator('.search tbody a'), [markup]);
});

test('an address survives any URI', async () => {
  const uris = ['..', 's3://größe 表/../a%2eb%25?c=100%&d#e+f', '__proto__'];
  await server.upload('odd', [
    observe('o.start'),
    ...uris.map((uri) => observe(uri, 'table', { name: `name ${uri}` }, { upstream: ['o.start'] })),
  ]);
  for (const uri of uris) {
    await tab.open('/resource', { uri: 'o.start' });
    await tab.link(`name ${uri}`).click();
    await tab.link('Details').click();
    await tab.page.reload();
    await expectTexts(tab.section('About').locator('dd code'), [uri]);
  }
});

test("an icon is loaded only for a custom type, from an image's address", async () => {
  const asked = new Map<string, string | undefined>();
  const icons = createServer(({ url, headers }, response) => {
    asked.set(url, headers.referer);
    if (url === '/missing.png') return response.writeHead(404).end();
    response.setHeader('content-type', 'image/svg+xml');
    response.end('<svg xmlns="http://www.w3.org/2000/svg"/>');
  });
  await once(icons.listen(0, '127.0.0.1'), 'listening');
  try {
    tab.otherOrigin = `http://127.0.0.1:${(icons.address() as AddressInfo).port}`;
    const withIcon = (name: string, type: string, path: string) =>
      observe(`icons.${name}`, type, {
        icon_url: tab.otherOrigin + path,
        database_technology: 'snowflake',
      });
    await server.query('mutation { registerResourceType(type: "acme_script") { type } }');
    await server.upload('icons', [
      withIcon('shown', 'acme_script', '/shown.svg?v=2'),
      withIcon('broken', 'acme_script', '/missing.png'),
      withIcon('page', 'acme_script', '/page?as=.png'),
      withIcon('built_in', 'dbt_model', '/model.svg'),
      withIcon('table', 'table', '/table.svg'),
    ]);
    await tab.open('/', { mode: 'eql', q: 'uri ~ "^icons"' });
    await expectCount(tab.link('shown').locator('img'), 1);
    await expectCount(tab.link('broken').locator('svg'), 1);
    await expectCount(tab.link('table').getByTitle('snowflake'), 1);
    await eventually(async () => {
      expect(Object.fromEntries(asked)).toStrictEqual({
        '/shown.svg?v=2': undefined,
        '/missing.png': undefined,
      });
    }, 30);
  } finally {
    icons.close().closeAllConnections();
  }
});
