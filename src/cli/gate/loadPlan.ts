import type { Client } from '../Client';
import { everyPage, type Page, PAGE_INFO } from '../queries/everyPage';

/** What a dry run would do, as far as it can break or mend something. */
export interface Plan {
  /** The resources that it removes or changes. */
  resources: ResourceChange[];
  removed: Set<string>;
  /** The resources whose code it changes, to code that was read without a problem. */
  rewritten: Set<string>;
  /** The resources that it gives a new upstream. */
  rewired: Set<string>;
  cuts(from: string, to: string): boolean;
}

export interface ResourceChange {
  uri: string;
  change: 'REMOVED' | 'CHANGED';
  changedProperties: string[];
  previousType: string | null;
  type: string | null;
  previousDataType: string | null;
  dataType: string | null;
  resource: { parent: { uri: string; type: string } | null } | null;
}

type EdgeChange = { kind: string; from: string; to: string };

const RESOURCE = `uri change changedProperties previousType type previousDataType dataType
  resource { parent { uri type } }`;

export async function loadPlan(client: Client, id: string): Promise<Plan> {
  const list = <Item>(connection: string, filter: string, fields: string): Promise<Item[]> =>
    everyPage(async (after) => {
      const { run } = await client.graphql<{ run: { page: Page<Item> } }>(
        `query ($id: ID!, $after: String) {
          run(id: $id) {
            page: ${connection}(${filter}, first: 5000, after: $after) {
              items: nodes { ${fields} } ${PAGE_INFO}
            }
          }
        }`,
        { id, after },
      );
      return run.page;
    });
  const [removed, changed, closed, opened, warnings] = await Promise.all([
    list<ResourceChange>('resourceChanges', 'change: REMOVED', RESOURCE),
    list<ResourceChange>('resourceChanges', 'change: CHANGED', RESOURCE),
    list<EdgeChange>('edgeChanges', 'change: REMOVED', 'kind from to'),
    list<EdgeChange>('edgeChanges', 'change: ADDED', 'kind from to'),
    list<{ code: string; uri: string }>('problems', 'severity: WARNING', 'code uri'),
  ]);

  const unread = uris(warnings.filter(({ code }) => code.startsWith('SQL_')));
  const recoded = changed.filter(({ changedProperties }) => changedProperties.includes('raw_code'));
  const cut = new Set(closed.filter(isLineage).map(({ from, to }) => `${from}\n${to}`));
  return {
    resources: [...removed, ...changed],
    removed: uris(removed),
    rewritten: uris(recoded.filter(({ uri }) => !unread.has(uri))),
    rewired: new Set(opened.filter(isLineage).map(({ to }) => to)),
    cuts: (from, to) => cut.has(`${from}\n${to}`),
  };
}

function uris(items: { uri: string }[]): Set<string> {
  return new Set(items.map(({ uri }) => uri));
}

function isLineage({ kind }: EdgeChange): boolean {
  return kind === 'LINEAGE' || kind === 'FIELD';
}
