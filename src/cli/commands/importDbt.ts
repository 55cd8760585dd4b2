import { type Command, InvalidArgumentError } from 'commander';
import type { ProjectOptions } from '../../connectors/dbt/buildProject';
import type { EarlierNode } from '../../connectors/dbt/fillGaps';
import { Client } from '../Client';
import { withProgress } from '../output';
import { type ExtractOptions, sendExtract, withExtractOptions } from '../sendExtract';

type SchemaPairs = ProjectOptions['mapSchema'];

interface NodePage {
  nodes: {
    properties: Omit<EarlierNode, 'columns'>;
    columns: { resource: { properties: EarlierNode['columns'][number] } }[];
  }[];
  pageInfo: { hasNextPage: boolean; endCursor: string };
}

const NODES = `query ($uri: String!, $after: String) {
  resource(uri: $uri) {
    children(types: ["dbt_model", "dbt_seed", "dbt_snapshot", "dbt_source"], first: 50, after: $after) {
      nodes { properties columns { resource { properties } } }
      pageInfo { hasNextPage endCursor }
    }
  }
}`;

export function addImportDbt(importers: Command): void {
  withExtractOptions(importers.command('dbt'))
    .description("import a dbt project's manifest and catalog")
    .argument('<path>', 'the project folder, its target folder or manifest.json')
    .option('--project <name>', "use this in URIs in place of the project's name")
    .option('--platform-id <id>', "the warehouse's host or account, as other sources name it")
    .option('--map-schema <from=to>', 'read one schema as another (repeatable)', addSchemaPair)
    .action(async (path: string, options: ProjectOptions & ExtractOptions) => {
      const { extractDbt } = await import('../../connectors/dbt/extractDbt.js');
      const client = new Client(options);
      const extract = await withProgress(
        () => 'Reading the project and tracing its columns',
        () => extractDbt(path, options, (projectUri) => recall(client, projectUri)),
      );
      await sendExtract(extract, options);
    });
}

function addSchemaPair(text: string, pairs: SchemaPairs = []): SchemaPairs {
  const [from, to, ...rest] = text.split('=').map((schema) => schema.trim());
  if (!from || !to || rest.length > 0) {
    throw new InvalidArgumentError('Expected FROM=TO, such as pr_123=analytics.');
  }
  return [...pairs, [from, to]];
}

async function recall(client: Client, uri: string): Promise<EarlierNode[]> {
  const nodes: EarlierNode[] = [];
  let page: NodePage | undefined;
  do {
    const variables = { uri, after: page?.pageInfo.endCursor };
    const answer = await client.graphql<{ resource: { children: NodePage } | null }>(
      NODES,
      variables,
    );
    page = answer.resource?.children;
    for (const { properties, columns } of page?.nodes ?? []) {
      nodes.push({ ...properties, columns: columns.map(({ resource }) => resource.properties) });
    }
  } while (page?.pageInfo.hasNextPage);
  return nodes;
}
