import { type Command, InvalidArgumentError, Option } from 'commander';
import { readCredentials } from '../../connectors/databricks/client/readCredentials';
import { crawlDatabricks, type CrawlOptions } from '../../connectors/databricks/crawlDatabricks';
import { type ExtractOptions, sendExtract, withExtractOptions } from '../sendExtract';

const SIGN_IN = `
Signs in with DATABRICKS_TOKEN, or with DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET.
A pattern is CATALOG, CATALOG.SCHEMA or CATALOG.SCHEMA.TABLE, with * for any text.`;

export function addCrawlDatabricks(crawl: Command): void {
  const host = new Option('--host <host>', "the workspace's host name or URL");
  const warehouse = new Option('--warehouse-id <id>', 'the SQL warehouse that runs the queries');
  const command = crawl
    .command('databricks')
    .description("read a workspace's catalogs, notebooks, lineage and usage")
    .addOption(host.env('DATABRICKS_HOST').makeOptionMandatory())
    .addOption(warehouse.env('DATABRICKS_WAREHOUSE_ID').makeOptionMandatory())
    .option('--include <pattern...>', 'crawl only what matches')
    .option('--exclude <pattern...>', 'leave out what matches')
    .option('--workspace-name <name>', "the workspace's display name")
    .option('--inline-results', "do not fetch results from the workspace's cloud storage")
    .option('--statement-timeout <seconds>', 'give up on a query after this', parseSeconds, 1800);
  withExtractOptions(command)
    .addHelpText('after', SIGN_IN)
    .action((options: CrawlOptions & ExtractOptions) =>
      sendExtract(crawlDatabricks(options, readCredentials(process.env)), options),
    );
}

function parseSeconds(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It should be a number above 0.');
}
