import { Client } from 'pg';
import { startEmbedded } from '../../src/db/startEmbedded';
import { SqlAnalyzer } from '../../src/sql/SqlAnalyzer';
import { scratchFolder } from '../support/scratch';
import { createServerDatabase, SERVER_URL } from '../support/TestDatabase';

const TABLES = `
  create schema shop;
  create table shop.customers (id int, name text, region text, "Tier" int, tier int);
  create table shop.orders (id int, customer int, amount numeric, status text, placed date, tags text[], extra jsonb);
  create table shop.staff (id int, boss int, name text, pay int);
  insert into shop.customers values (1, 'A', 'north', 1, 7), (2, 'B', 'south', 2, 8), (3, 'C', null, 3, 9);
  insert into shop.orders values
    (1, 1, 10, 'done', '2024-01-05', '{a,b}', '{"k": 1, "l": [1, 2]}'),
    (2, 1, 25, 'open', '2024-02-05', '{b}', '{"k": 2, "l": [3]}'),
    (3, 2, 40, 'done', '2024-02-09', '{}', '{"l": []}');
  insert into shop.staff values (1, null, 'A', 90), (2, 1, 'D', 60), (3, 2, 'E', 30);`;

const VIEWS = [
  `select id from orders where status = 'done'`,
  `select * from customers`,
  `select "Tier" as quoted from customers where Tier > 7`,
  `select c.*, amount from customers c left join orders o on customer = c.id`,
  `select shop.orders.id, orders.amount from shop.orders`,
  `select region, sum(amount) total from orders join customers on customers.id = customer group by 1 having count(placed) > 0 order by total`,
  `select upper(status) as s, count(*) from orders group by s`,
  `select amount as id from orders order by id`,
  `select -amount as id from orders order by id + 0`,
  `select status, customer, sum(amount) from orders group by grouping sets ((status), rollup (customer))`,
  `select distinct on (customer) amount from orders order by customer, placed desc nulls last`,
  `select sum(amount) filter (where status = 'done') over (w order by placed) from orders window w as (partition by customer)`,
  `select percentile_cont(0.5) within group (order by amount), string_agg(status, ',' order by id) from orders`,
  `select case when status = 'done' then amount else 0 end as paid, extract(month from placed) m from orders`,
  `select name, (select max(amount) from orders where customer = customers.id) top from customers`,
  `select name from customers c where not exists (select 1 from orders where customer = c.id and status <> region)`,
  `select name from customers where id in (select customer from orders where amount > all (select pay / 3 from staff where boss = 2))`,
  `select name from staff s where pay > (select avg(pay) from staff where id <> s.id)`,
  `select id, amount from orders full join customers using (id)`,
  `select * from customers natural join staff`,
  `select * from staff join customers using (name, id)`,
  `select j.pay from (staff join orders on customer = boss) as j`,
  `select a.name, region from staff a join staff b join customers c on c.id = b.id on a.boss = b.id`,
  `select who from staff s (key, above, who) where above is not null`,
  `with paid (who, total) as (select customer, sum(amount) from orders group by customer) select name, total from paid join customers on id = who`,
  `with orders as (select id from orders where amount > 10) select * from orders`,
  `with recursive chain as (select id, name::text as path from staff where boss is null union all select s.id, path || name from staff s join chain on boss = chain.id) select path from chain`,
  `select id from orders where amount = (select max(amount) from orders) union all select pay from staff order by id`,
  `(select name from customers order by tier limit 2) except select name from staff intersect select status from orders`,
  `select name, latest from customers c, lateral (select placed as latest from orders where customer = c.id order by amount limit 1) l`,
  `select id, tag, n from orders, unnest(tags) with ordinality as t (tag, n)`,
  `select key, e from orders, jsonb_each(extra) p, jsonb_array_elements(extra -> 'l') e`,
  `select g from staff cross join generate_series(1, id) g`,
  `select extra ->> 'k' as k, tags[id] t from orders where tags @> array['b'] and placed < date '2025-01-01'`,
  `select label, amount from orders join (values ('done', 'Paid')) v (code, label) on code = status`,
  `select array(select name from staff where pay > tier * 5 order by boss) names from customers`,
];

const analyzer = new SqlAnalyzer();
let stopPostgres;
let client;
let schemas;

beforeAll(async () => {
  const postgres = SERVER_URL
    ? await createServerDatabase(SERVER_URL)
    : await startEmbedded(scratchFolder());
  stopPostgres = () => (SERVER_URL ? postgres.drop() : postgres.stop());
  client = new Client(
    SERVER_URL
      ? postgres.url
      : { host: postgres.socketDir, port: 5432, database: 'postgres', user: 'postgres' },
  );
  await client.connect();
  await client.query(TABLES);
  ({ rows: schemas } = await client.query(`
    select array['shop', table_name::text] as name, array_agg(column_name::text order by ordinal_position) as columns
    from information_schema.columns where table_schema = 'shop' group by table_name`));
});

afterAll(async () => {
  await analyzer.close();
  await client?.end();
  await stopPostgres?.();
});

const valuesOf = async (text, values = []) =>
  (await client.query({ text, values, rowMode: 'array' })).rows;
const sortedRows = async (sql) => (await valuesOf(sql)).map((row) => JSON.stringify(row)).sort();

test.each(VIEWS)('Postgres agrees on: %s', async (sql) => {
  await client.query(
    `set search_path = shop; drop view if exists public.v; create view public.v as ${sql}`,
  );
  const used = await valuesOf(
    `select table_name || '.' || column_name from information_schema.view_column_usage where view_name = 'v'`,
  );
  const names = (await client.query('select * from public.v')).fields.map(({ name }) => name);
  const rows = await sortedRows(sql);
  const [[printed]] = await valuesOf(`select pg_get_viewdef('public.v')`);

  // The view as it was typed, and as Postgres prints it in a dump.
  await client.query('set search_path = pg_catalog');
  for (const text of [sql, printed]) {
    const [{ columns, references, qualifiedSql, problems }] = await analyzer.analyze({
      sql: text,
      dialect: 'postgres',
      defaultSchema: 'shop',
      schemas,
    });
    const reported = [...columns.flatMap(({ sources }) => sources), ...references].map(
      ({ table, column }) => `${table.at(-1)}.${column}`,
    );
    expect(problems).toEqual([]);
    expect([...new Set(reported)].sort()).toEqual(used.flat().sort());
    expect(columns.map(({ name }) => name)).toEqual(names);
    expect(await sortedRows(qualifiedSql)).toEqual(rows);
  }
  expect(rows).not.toEqual([]);
});
