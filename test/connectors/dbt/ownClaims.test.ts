import { observe } from '../../support/observe';
import { useServer } from '../../support/TestServer';
import { dbtProject } from './artifacts';
import { columnsOf, importDbt } from './importDbt';

const server = useServer();

test.each([
  ['own', []],
  ['named', ['--source', 'nightly']],
])("an import without a catalog takes no other source's values (%s)", async (name, flags) => {
  const { add, write } = dbtProject(name);
  add('model.orders', { sql: 'select 1 as id', columns: { id: 'integer' } });
  await importDbt(server, write(), ...flags);

  const model = `dbt.${name}.model.${name}.orders`;
  const column = (it) =>
    observe(`${model}.column.${it}`, 'column', {
      parent_container: model,
      native_data_type: 'text',
    });
  const settings = { priority: 1_000, openProperties: true };
  const notes = await server.upload('notes', [column('id'), column('extra')], { settings });
  expect(notes.created).toBe(2);
  const run = await importDbt(server, write({ withCatalog: false }), ...flags);
  await server.deleteSource('notes');

  expect(run).toMatchObject({ created: 0, updated: 0, removed: 0 });
  expect(await columnsOf(server, model)).toEqual(['id']);
  const { properties } = await server.resource(`${model}.column.id`, 'properties');
  expect(properties.native_data_type).toBe('integer');
});

test('an import without a catalog reads back its own source, where another holds the project too', async () => {
  const project = (columns) => {
    const { add, write } = dbtProject('twice');
    add('model.orders', { sql: 'select * from elsewhere.raw.orders', columns });
    return write;
  };
  const [narrow, wide] = [project({ id: 'integer' }), project({ id: 'integer', tax: 'numeric' })];
  const model = 'dbt.twice.model.twice.orders';
  await importDbt(server, narrow());
  await importDbt(server, wide(), '--source', 'nightly');

  const unchanged = { created: 0, updated: 0, removed: 0 };
  const bare = wide({ withCatalog: false });
  expect(await importDbt(server, bare, '--source', 'nightly')).toMatchObject(unchanged);
  expect(await importDbt(server, bare)).toMatchObject(unchanged);
  expect(await columnsOf(server, model)).toEqual(['id', 'tax']);

  // A new source has nothing to read back, so it keeps no column of the others alive.
  await importDbt(server, bare, '--source', 'third');
  await server.deleteSource('nightly');
  expect(await columnsOf(server, model)).toEqual(['id']);
});
