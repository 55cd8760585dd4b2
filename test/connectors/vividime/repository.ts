import { stringify } from 'csv-stringify/sync';
import { scratchFolder } from '../../support/scratch';

const RELATION = ['id', 'depend_id', 'depend_type', 'upper_id', 'child_id', 'type', 'update_time'];
const relation = (id, depend, upper = null, child = null) => [
  id,
  depend,
  3,
  upper,
  child,
  1,
  1767225600000,
];

export const SCRIPT = `select id, "amount" -- 销售
from orders
where status = '?{状态}' and id > ?{first}`;

/**
 * Two dashboards, each table's header first. One is over a SQL dataset. The other's chart is over a
 * self-service dataset, which reads a dataset that is over a physical table.
 */
export function repository() {
  return {
    LINEAGE_RESOURCE: [
      ['id', 'name', 'path', 'type', 'detail_type', 'extra_data'],
      ['board', '销售看板', '报表/销售看板', 1, 16440, null],
      ['sales', 'Sales; net, "EU"', 'data/sales', 3, 16897, null],
      ['sql', 'Sales SQL', 'sales', 5, 1, null],
      ['conn', 'Warehouse', 'connections/Warehouse', 6, 14, null],
      ['crm', 'CRM', 'reports/CRM', 11, 16644, null],
      ['chart', 'By region', 'crm', 2, 1, 'bar'],
      ['blend', 'Blend', 'data/blend', 3, 16910, null],
      ['people', 'People', 'data/people', 3, 4242, null],
      ['t1', 'customers', 'shop/public/customers', 4, 18436, null],
      ['t2', 'orders', 'shop/public/orders', 4, 18435, null],
    ],
    LINEAGE_DASHBOARD_RELATION: [
      RELATION,
      relation('board', 'sales'),
      relation('board', 'sql', 'sales', 'sales'),
      relation('board', 'conn', 'sql', 'sales'),
      relation('crm', 'chart'),
      relation('crm', 'blend', 'chart', 'chart'),
    ],
    LINEAGE_QUERY_RELATION: [
      RELATION,
      relation('sales', 'sql'),
      relation('sales', 'conn', 'sql', 'sql'),
      relation('blend', 'people'),
      relation('people', 'conn', 't1', 't1'),
      relation('t2', 'conn'),
    ],
    LINEAGE_RESOURCE_COLUMN: [
      ['id', 'resource_id', 'owner_id', 'col_name', 'col_view', 'data_type', 'col_type', 'dim'],
      ['c1', 'sales', 'sales', 'id', null, 11, null, 1],
      ['c2', 'sales', 'sales', 'amount', '金额', 5, 10, 0],
      ['c3', 'people', 'people', 'region', null, 2, 11, 1],
      ['c4', 'people', 'people', 'joined', null, 12, 1803, 1],
      ['c5', 'blend', 'blend', 'region', null, 2, 11, 1],
      ['c6', 'board', 'sales', 'tax', null, 5, 10, 0],
    ],
    LINEAGE_COLUMN_RELATION: [
      ['resource_id', 'column_id', 'depend_type'],
      ['board', 'c2', 3],
      ['blend', 'c3', 3],
      ['blend', 'c4', 3],
      ['crm', 'c5', 1],
      ['crm', 'c3', 2],
      ['crm', 'c4', 2],
    ],
    LINEAGE_SCRIPT_META_COLUMN: [
      'id resource_id conn_id catalog_name schema_name table_name column_name variant cause'.split(
        ' ',
      ),
      ['m1', 'sales', 'conn', null, null, 'orders', 'id', 0, 3],
      ['m2', 'sales', 'conn', null, null, 'orders', 'amount', 0, 1],
      ['m3', 'sales', 'conn', null, null, 'orders', 'status', 1, 2],
      ['m4', 'people', 'conn', 'shop', 'public', 'customers', 'region', 0, 1],
    ],
    LINEAGE_META_COLUMN_RELATION: [
      ['meta_col_id', 'sql_col_id'],
      ['c1', 'm1'],
      ['c2', 'm2'],
      ['c3', 'm4'],
    ],
    LINEAGE_SCRIPT: [
      ['resource_id', 'type', 'script'],
      ['sales', 1, SCRIPT],
    ],
    LINEAGE_LOCK: [
      ['node', 'finished', 'create_time'],
      ['node-1', 1, 1767225600000],
    ],
  };
}

/** Returns the folder. `save` turns a table's name and rows into a file's name and content. */
export function writeExports(tables, save = (name, rows) => [`${name}.csv`, stringify(rows)]) {
  const files = Object.entries(tables).map(([name, rows]) => save(name, rows));
  return scratchFolder(Object.fromEntries(files));
}
