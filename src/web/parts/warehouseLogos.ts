import bigquery from 'simple-icons/icons/googlebigquery.svg';
import clickhouse from 'simple-icons/icons/clickhouse.svg';
import databricks from 'simple-icons/icons/databricks.svg';
import duckdb from 'simple-icons/icons/duckdb.svg';
import hive from 'simple-icons/icons/apachehive.svg';
import kafka from 'simple-icons/icons/apachekafka.svg';
import mysql from 'simple-icons/icons/mysql.svg';
import postgres from 'simple-icons/icons/postgresql.svg';
import snowflake from 'simple-icons/icons/snowflake.svg';
import spark from 'simple-icons/icons/apachespark.svg';
import sqlite from 'simple-icons/icons/sqlite.svg';
import trino from 'simple-icons/icons/trino.svg';

/** By `database_technology`. Any other technology gets the plain icon of its type. */
export const warehouseLogos = new Map(
  Object.entries({
    bigquery,
    clickhouse,
    databricks,
    duckdb,
    hive,
    kafka,
    mysql,
    postgres,
    postgresql: postgres,
    snowflake,
    spark,
    sqlite,
    trino,
  }),
);
