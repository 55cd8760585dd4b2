import { parse } from 'csv-parse/sync';
import { observe } from '../support/observe';
import { useServer } from '../support/TestServer';
import { load } from './find';

const server = useServer();
const search = (...args: string[]) => server.cli(['search', ...args]);

beforeAll(() =>
  load(server, [
    observe('a.1', 'table', { name: '订单', tags: ['x', 'y'], meta: { rows: -5 } }),
    observe('a.2', 'table', { name: '=1+1', description: 'two\r\n"lines"', meta: { rows: 7 } }),
    ...Array.from({ length: 5001 }, (_, i) => observe(`u.${i}`, 'user')),
  ]),
);

test('prints an aligned table', async () => {
  const { stdout } = await search('type = "table"', '--properties', 'name, tags,uri');
  expect(stdout).toBe('name  tags  uri\n订单  x, y  a.1\n=1+1        a.2\n');
});

test('prints CSV in which no cell is a formula', async () => {
  const flags = ['--properties', 'name,meta.rows,description', '--order-by', 'meta.rows:desc'];
  const { stdout } = await search('type = "table"', '--format', 'csv', ...flags);
  expect(parse(stdout)).toEqual([
    ['name', 'meta.rows', 'description'],
    ["'=1+1", '7', 'two\r\n"lines"'],
    ['订单', '-5', ''],
  ]);
});

test('prints every page as JSON, or up to a limit', async () => {
  expect(JSON.parse((await search('type = "user"', '--json')).stdout)).toHaveLength(5001);
  const { stdout } = await search('--text', '订', '--limit', '1', '--json');
  expect(JSON.parse(stdout)).toEqual([{ uri: 'a.1', type: 'table', name: '订单' }]);
});

test('says when nothing matches', async () => {
  expect(await search('false')).toEqual({ code: 0, stdout: '', stderr: 'Nothing matches.\n' });
  expect((await search('false', '--json')).stdout).toBe('[]\n');
});

test('points plain words to --text', async () => {
  const { code, stdout, stderr } = await search('orders', '--json');
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/EQL line 1, column 7: .* use --text\.\n$/);
});
