import { locateDataset } from '../../../src/connectors/openlineage/naming';

test.each([
  [
    'postgres://db.example.com:5432',
    'Shop.public.orders',
    'postgres.db.example.com.shop.public.orders',
  ],
  ['postgres://db:6432', 'shop.public.orders', 'postgres.db:6432.shop.public.orders'],
  ['jdbc:postgresql://me:secret@db:5432/shop?ssl=1', 'shop.public.t', 'postgres.db.shop.public.t'],
  ['postgres://db', '"shop"."public"."a.b"', 'postgres.db.shop.public.a%2eb'],
  ['postgres', 'shop.public.orders', 'postgres.default.shop.public.orders'],
  ['mysql://db:3306', 'shop.orders', 'mysql.db.shop.orders'],
  ['mssql://db:1433', 'shop.dbo.orders', 'sqlserver.db.shop.dbo.orders'],
  ['bigquery', 'my-project.sales.orders', 'bigquery.my-project.sales.orders'],
  ['snowflake://acme-eu.snowflakecomputing.com', 'A.B.C', 'snowflake.acme-eu.a.b.c'],
  [
    'databricks://acme.example.com',
    'shop.raw.orders',
    'databricks.acme.example.com.shop.raw.orders',
  ],
  ['arn:aws:glue:eu-west-1:123', 'table/shop/orders', 'glue.eu-west-1.123.shop.orders'],
  ['kafka://one:9092,two:9092', 'orders.v1', 'kafka.one,two.orders%2ev1'],
  ['s3://lake', 'raw/orders.csv', 's3.lake.raw/orders%2ecsv'],
  ['s3a://lake/raw/', '/orders.csv', 's3.lake.raw/orders%2ecsv'],
  ['gs://lake', '/', 'gs.lake./'],
  ['abfss://raw@acme.dfs.core.windows.net', 'a', 'abfss.raw@acme.dfs.core.windows.net.a'],
  ['file', '/data/orders.csv', 'file.default.data/orders%2ecsv'],
  ['food_delivery', 'public.menus', 'openlineage.food_delivery.public.menus'],
  ['team:growth', 'events', 'openlineage.team:growth.events'],
  ['constructor', '__proto__', 'openlineage.constructor.__proto__'],
])('%s and %s are %s', (namespace, name, uri) => {
  expect(locateDataset({ namespace, name }).uri).toBe(uri);
});
