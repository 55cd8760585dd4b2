import { addTable } from '../connectors/databricks/fill';
import { StandIn, TOKEN } from '../connectors/databricks/StandIn';
import { dbtProject } from '../connectors/dbt/artifacts';
import { repository, writeExports } from '../connectors/vividime/repository';
import { event, from, table as dataset } from '../ingest/openlineage/events';
import { column, observe, table } from '../support/observe';
import { scratchFile, scratchFolder } from '../support/scratch';

export const DATABRICKS_ENV = { DATABRICKS_TOKEN: TOKEN };

export const jsonLines = (records: unknown[]) =>
  scratchFile('records.jsonl', records.map((it) => `${JSON.stringify(it)}\n`).join(''));

export const view = (uri: string, raw_code: string) => observe(uri, 'table', { raw_code });

export const ORDERS = [table('db.s.orders'), column('db.s.orders', 'id')];
export const TAX = column('db.s.orders', 'tax');

/** Returns the arguments of one command for each way that data comes in. */
export async function createInputs() {
  const workspace = await StandIn.start();
  await addTable(workspace, 'shop.raw.orders', ['id int', 'cents int']);
  await addTable(workspace, 'shop.raw.amounts', ['cents int'], {
    type: 'VIEW',
    sql: 'SELECT cents FROM orders',
  });
  const reads = { upstream: ['db.s.orders'], upstream_fields: [TAX.uri] };
  const dashboard = observe('bi.taxes', 'looker_dashboard', { meta: { owner: 'finance' } }, reads);
  const warehouse = [...ORDERS, TAX, view('db.s.taxed', 'select id from orders where tax > 0')];
  const usage = 'user,resource,at,count\nanalyst@example.com,bi.taxes,2026-03-01 09:30:00,3\n';

  const commands = [
    ['upload', jsonLines(warehouse), '--source', 'db', '--snapshot'],
    ['upload', scratchFile('board.json', JSON.stringify(dashboard)), '--source', 'bi'],
    ['upload', scratchFile('usage.csv', usage), '--source', 'views'],
    ['import', 'sql', writeScripts(), '--dialect', 'postgres', '--default-database', 'sales'],
    ['import', 'dbt', writeProject()],
    ['import', 'openlineage', jsonLines(events())],
    ['import', 'vividime', writeExports(repository())],
    ['crawl', 'databricks', '--host', workspace.url, '--warehouse-id', 'wh1'],
  ];
  return { commands, stop: () => workspace.stop() };
}

function writeScripts() {
  const folder = scratchFolder({
    'sql/tables.sql': 'create table deals (id int, total numeric); create table won (id int);',
    'sql/load.sql': 'insert into won select id from deals where total > 0;',
    'sql/views/big.sql': 'create view big as select id, total * 2 as twice from deals;',
  });
  return `${folder}/sql`;
}

function writeProject() {
  const project = dbtProject('shop');
  const raw = project.add('source.raw.orders', { schema: 'raw', columns: { cents: 'int' } });
  project.add('model.orders', {
    parents: [raw],
    sql: 'select cents / 100 as amount from shop.raw.orders',
    columns: { amount: 'numeric' },
  });
  return project.write();
}

/** The job `load` has two finished runs, and `report` has one that has only started. */
function events() {
  const columnLineage = { fields: { id: { inputFields: [from('raw', 'id', 'DIRECT/IDENTITY')] } } };
  return [
    event('COMPLETE', 'first', 1, ['legacy'], ['clean']),
    event('COMPLETE', 'second', 10, ['raw'], [dataset('clean', { columnLineage })]),
    event('START', 'third', 20, ['clean'], [], 'report'),
  ];
}
