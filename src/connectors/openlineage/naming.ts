import { childUri, type Platform, platformUri } from '../../model/uri';
import { locateTable, type TableLocation } from '../kit/warehouseRecords';
import type { Name } from './JobHistory';

/** The source that events go to, unless the sender names another. */
export const OPENLINEAGE_SOURCE = 'openlineage';

/** Where a dataset stands in the graph. */
export interface Location extends TableLocation {
  /** Set for what is no table: a path, or a topic. */
  subtype?: 'file' | 'topic';
}

const SYNONYMS = new Map(
  Object.entries({
    postgresql: 'postgres',
    mssql: 'sqlserver',
    awsathena: 'athena',
    s3a: 's3',
    s3n: 's3',
    gcs: 'gs',
    abfs: 'abfss',
    wasb: 'wasbs',
  }),
);
const USUAL_PORTS = new Map(
  Object.entries({
    cassandra: 9042,
    clickhouse: 8123,
    crate: 4200,
    databricks: 443,
    db2: 50000,
    hdfs: 8020,
    hive: 9083,
    kafka: 9092,
    mongodb: 27017,
    mysql: 3306,
    oracle: 1521,
    postgres: 5432,
    presto: 8080,
    redshift: 5439,
    snowflake: 443,
    sqlserver: 1433,
    teradata: 1025,
    trino: 8080,
  }),
);
const FILE_SYSTEMS = new Set('file s3 gs abfss wasbs hdfs dbfs ftp sftp http https'.split(' '));
const QUEUES = new Set(['kafka', 'kinesis', 'pubsub', 'pulsar']);
const KNOWN = new Set([
  ...USUAL_PORTS.keys(),
  ...FILE_SYSTEMS,
  ...QUEUES,
  ...['athena', 'bigquery', 'duckdb', 'sqlite'],
]);

const ADDRESS = /^(?:jdbc:)?([a-z][a-z\d+-]*):(?:\/\/([^/?;]*))?([^?;]*)/i;
const NAME_PART = /"[^"]+"|`[^`]+`|[^.]+/g;

export function jobUri({ namespace, name }: Name): string {
  return childUri('job', namespace, name);
}

/** `isTable` says that the name is a table's, even if the namespace is a folder. */
export function locateDataset({ namespace, name }: Name, isTable = false): Location {
  const { technology, host, path } = parseNamespace(namespace.trim());
  if (technology === 'glue') {
    const table = name.replace(/^table\//, '').replaceAll('/', '.');
    return locateDotted({ technology, id: host }, table);
  }
  const isStorage = FILE_SYSTEMS.has(technology);
  if (isTable || !(isStorage || QUEUES.has(technology) || name.includes('/'))) {
    return locateDotted({ technology, id: (isStorage ? host + path : host) || undefined }, name);
  }
  // Producers differ on the slashes around a path, and on how much of it the namespace holds.
  const whole = `${path}/${name}`.split('/').filter(Boolean).join('/') || '/';
  return {
    uri: childUri(platformUri({ technology, id: host || undefined }), whole),
    name,
    technology: technology === 'openlineage' ? undefined : technology,
    subtype: QUEUES.has(technology) ? 'topic' : 'file',
  };
}

function locateDotted(platform: Platform, dotted: string): Location {
  const parts = (dotted.match(NAME_PART) ?? [dotted]).map(unquote);
  const [table, schema, ...outer] = parts.reverse();
  const database = outer.reverse().join('.');
  const location = locateTable(platform, { database, schema, table });
  return platform.technology === 'openlineage' ? { ...location, technology: undefined } : location;
}

function parseNamespace(namespace: string): { technology: string; host: string; path: string } {
  const arn = /^arn:[\w-]+:(\w+):([\w-]*):(\d*)/.exec(namespace);
  if (arn) return { technology: arn[1], host: `${arn[2]}.${arn[3]}`, path: '' };

  const [, scheme = namespace, authority, path = ''] = ADDRESS.exec(namespace) ?? [];
  const technology = SYNONYMS.get(scheme.toLowerCase()) ?? scheme.toLowerCase();
  if (authority === undefined && !KNOWN.has(technology)) {
    return { technology: 'openlineage', host: namespace, path: '' };
  }
  return { technology, host: hostOf(technology, authority ?? ''), path: path.replace(/\/$/, '') };
}

function hostOf(technology: string, authority: string): string {
  // In Azure storage the part before the @ is the container. Elsewhere it is a user and a password.
  const isAzure = technology === 'abfss' || technology === 'wasbs';
  const hosts = isAzure ? authority : authority.slice(authority.lastIndexOf('@') + 1);
  return hosts
    .replace(new RegExp(`:${USUAL_PORTS.get(technology)}(?=,|$)`, 'g'), '')
    .replace(/\.snowflakecomputing\.com$/i, '');
}

function unquote(part: string): string {
  return /^(["`]).+\1$/s.test(part) ? part.slice(1, -1) : part;
}
