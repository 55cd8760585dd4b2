import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../support/scratch';
import { useServer } from '../../support/TestServer';

const server = useServer();

const create = (...names) => names.map((name) => `create table ${name} (x int);`).join('\n');
/** A new folder called `sql`. */
const folder = (script) => join(scratchFolder({ 'sql/a.sql': script }), 'sql');

function checkout(origin, files) {
  const cwd = scratchFolder(files);
  execFileSync('git', ['init', '-q'], { cwd });
  execFileSync('git', ['remote', 'add', 'origin', origin], { cwd });
  return cwd;
}

async function importSql(source, ...args) {
  const flags = ['--dialect', 'postgres', '--default-database', source, '--source', source];
  const { code, stderr } = await server.cli(['import', 'sql', ...args, ...flags]);
  expect([code, stderr]).toEqual([0, expect.any(String)]);
  return stderr;
}

async function tablesOf(source) {
  const { resources } = await server.query(
    'query ($eql: String) { resources(eql: $eql) { nodes { name } } }',
    { eql: `type = "table" and sources = "${source}"` },
  );
  return resources.nodes.map(({ name }) => name).sort();
}

test('folders of one name keep their own tables, wherever each is moved', async () => {
  const audit = 'insert into audit (x) values (1);';
  const sales = folder(create('orders', 'refunds') + audit);
  await importSql('two', sales);
  await importSql('two', folder(create('people') + audit));
  expect(await tablesOf('two')).toEqual(['audit', 'orders', 'people', 'refunds']);

  rmSync(sales, { recursive: true });
  expect(await importSql('two', folder(create('orders')))).toContain(`the scope "${sales}"`);
  expect(await tablesOf('two')).toEqual(['audit', 'orders', 'people']);
});

test('two folders that both exist keep their own tables, however alike they are', async () => {
  await importSql('alike', folder(create('a', 'b', 'sales')));
  expect(await importSql('alike', folder(create('a', 'b', 'hr')))).toContain('a scope of its own');
  expect(await tablesOf('alike')).toEqual(['a', 'b', 'hr', 'sales']);
});

test('a folder is the same one through a link', async () => {
  const original = folder(create('a', 'gone'));
  await importSql('linked', original);
  const link = join(scratchFolder(), 'sql');
  symlinkSync(original, link);
  writeFileSync(join(original, 'a.sql'), create('a'));
  await importSql('linked', link);
  expect(await tablesOf('linked')).toEqual(['a']);
});

test('a small folder that shares a table with another repository retires nothing', async () => {
  const tables = { sales: ['calendar', 'orders', 'refunds'], hr: ['calendar', 'people'] };
  for (const [name, own] of Object.entries(tables)) {
    const root = checkout(`git@git.example.com:acme/${name}`, { 'sql/a.sql': create(...own) });
    await importSql('repos', join(root, 'sql'));
  }
  expect(await tablesOf('repos')).toEqual(['calendar', 'orders', 'people', 'refunds']);
});

test('a folder in git is one scope in every checkout, whatever it holds', async () => {
  const first = checkout('https://ci:secret@git.example.com/acme/shop.git', {
    'sales/sql/a.sql': create('orders', 'shared'),
    'hr/sql/a.sql': create('people', 'shared'),
  });
  await importSql('git', join(first, 'sales/sql'));
  expect(await importSql('git', join(first, 'hr/sql'))).not.toContain('warning');
  const second = checkout('git@git.example.com:acme/shop', { 'sales/sql/a.sql': create('sales') });
  await importSql('git', join(second, 'sales/sql'));

  expect(await tablesOf('git')).toEqual(['people', 'sales', 'shared']);
  const { source } = await server.query('{ source(name: "git") { scopes } }');
  expect(source.scopes).toEqual(['acme/shop:/hr/sql', 'acme/shop:/sales/sql']);
});

describe('a scope that is known by its last name, as the first release stored it', () => {
  test('is continued by its own folder and by no other', async () => {
    await importSql('old', folder(create('orders', 'refunds')), '--scope', 'sql');
    await importSql('old', folder(create('people')));
    expect(await tablesOf('old')).toEqual(['orders', 'people', 'refunds']);
    const changed = folder(create('orders', 'sales'));
    expect(await importSql('old', changed)).toContain('continues the scope "sql"');
    expect(await tablesOf('old')).toEqual(['orders', 'people', 'sales']);
  });

  test('is left alone by a folder with other tables, until the user says so', async () => {
    await importSql('unsure', folder(create('a')), '--scope', 'sql');
    const renamed = folder(create('b'));
    expect(await importSql('unsure', renamed)).toContain('import it again with --scope "sql"');
    expect(await tablesOf('unsure')).toEqual(['a', 'b']);
    await importSql('unsure', renamed, '--scope', 'sql');
    expect(await tablesOf('unsure')).toEqual(['b']);
    const { source } = await server.query('{ source(name: "unsure") { scopes } }');
    expect(source.scopes).toEqual(['sql']);
  });

  test('is split between the folders that shared it', async () => {
    await importSql('joint', folder(create('orders', 'gone', 'people')), '--scope', 'sql');
    const [sales, hr] = [folder(create('orders')), folder(create('people'))];
    await importSql('joint', sales, hr);
    await importSql('joint', sales);
    expect(await tablesOf('joint')).toEqual(['orders', 'people']);
  });
});
