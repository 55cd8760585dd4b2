import { type ReactNode, useState } from 'react';
import hive from 'simple-icons/icons/apachehive.svg';
import kafka from 'simple-icons/icons/apachekafka.svg';
import spark from 'simple-icons/icons/apachespark.svg';
import clickhouse from 'simple-icons/icons/clickhouse.svg';
import databricks from 'simple-icons/icons/databricks.svg';
import duckdb from 'simple-icons/icons/duckdb.svg';
import bigquery from 'simple-icons/icons/googlebigquery.svg';
import mysql from 'simple-icons/icons/mysql.svg';
import postgres from 'simple-icons/icons/postgresql.svg';
import snowflake from 'simple-icons/icons/snowflake.svg';
import sqlite from 'simple-icons/icons/sqlite.svg';
import trino from 'simple-icons/icons/trino.svg';
import type { Summary } from '../client/Summary';
import { useVocabulary } from '../client/Vocabulary';
import { familyOf } from './familyOf';

const IN_WAREHOUSE = ['table', 'database', 'database_schema'];
const IMAGE_URL = /^https?:\/\/[^/?#]+\/[^?#]*\.(svg|png|jpe?g|gif|webp|avif|ico)([?#]|$)/i;

type ResourceIconProps = Pick<Summary, 'type'> &
  Partial<Pick<Summary, 'iconUrl' | 'databaseTechnology'>>;

/** The warehouse's logo, or a custom type's own image, or else the icon of the type's family. */
export function ResourceIcon({ type, iconUrl, databaseTechnology }: ResourceIconProps): ReactNode {
  const custom = !useVocabulary().isBuiltIn(type);
  const [brokenUrl, setBrokenUrl] = useState<string>();
  const { family, Icon } = familyOf(type);
  const logo = warehouseLogos.get(databaseTechnology?.toLowerCase() ?? '');

  let icon = <Icon />;
  if (logo && IN_WAREHOUSE.includes(type)) {
    icon = <i title={databaseTechnology!} style={{ maskImage: `url(${JSON.stringify(logo)})` }} />;
  } else if (custom && iconUrl && iconUrl !== brokenUrl && IMAGE_URL.test(iconUrl)) {
    icon = <img src={iconUrl} alt="" onError={() => setBrokenUrl(iconUrl)} />;
  }
  return (
    <span className="icon" data-family={family} aria-hidden>
      {icon}
    </span>
  );
}

/** By `database_technology`. Any other technology gets the plain icon of its type. */
const warehouseLogos = new Map(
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
