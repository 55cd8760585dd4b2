import { type Command, InvalidArgumentError } from 'commander';
import { extractSql, parseDialect, type SqlOptions } from '../../connectors/sql/extractSql';
import { messageOf } from '../../model/errors';
import { Client } from '../Client';
import { storedScopes } from '../queries/storedScopes';
import { type ExtractOptions, sendExtract, withExtractOptions } from '../sendExtract';

export function addImportSql(parent: Command): void {
  withExtractOptions(parent.command('sql'))
    .description('import tables, columns and lineage from DDL and ETL scripts')
    .argument('<path...>', 'files, or folders of .sql, .ddl and .hql files')
    .requiredOption(
      '--dialect <name>',
      'such as postgres, snowflake, bigquery, tsql or generic',
      checkDialect,
    )
    .option('--platform-id <id>', 'the host or account in URIs (default: "default")')
    .option('--technology <name>', 'the first part of URIs (default: from the dialect)')
    .option('--default-database <name>', 'the database of names that give none')
    .option(
      '--default-schema <name>',
      "the schema of names that give none (default: the dialect's)",
    )
    .option('--scope <name>', 'keep the paths in this scope (default: one for each path)')
    .option('--encoding <name>', 'such as utf-16le or windows-1252 (default: utf-8)')
    .action(async (paths: string[], options: SqlOptions & ExtractOptions) => {
      const client = new Client(options);
      const extract = await extractSql(paths, options, (source) => storedScopes(client, source));
      await sendExtract(extract, options);
    });
}

function checkDialect(name: string): string {
  try {
    parseDialect(name);
    return name;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
