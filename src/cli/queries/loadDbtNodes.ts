import type { EarlierNode } from '../../connectors/dbt/fillGaps';
import type { Client } from '../Client';
import { everyPage, type Page, PAGE_INFO } from './everyPage';

interface StoredNode {
  properties: Omit<EarlierNode, 'columns'>;
  columns: { resource: { properties: EarlierNode['columns'][number] } }[];
}

const NODES = `query ($uri: String!, $after: String) {
  resource(uri: $uri) {
    children(types: ["dbt_model", "dbt_seed", "dbt_snapshot", "dbt_source"], first: 50, after: $after) {
      items: nodes { properties columns { resource { properties } } }
      ${PAGE_INFO}
    }
  }
}`;

/** What the last import of a dbt project left on its nodes. Before the first, there are none. */
export async function loadDbtNodes(client: Client, uri: string): Promise<EarlierNode[]> {
  const nodes = await everyPage(async (after) => {
    type Answer = { resource: { children: Page<StoredNode> } | null };
    return (await client.graphql<Answer>(NODES, { uri, after })).resource?.children;
  });
  return nodes.map(({ properties, columns }) => ({
    ...properties,
    columns: columns.map(({ resource }) => resource.properties),
  }));
}
