import { stringify } from 'csv-stringify/browser/esm/sync';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import useSWRMutation from 'swr/mutation';
import { type Page, type PagedQuery, pageIn } from '../client/Page';
import { request } from '../client/request';
import { Failure } from '../parts/Failure';

interface Props<Item> extends PagedQuery {
  file: string;
  columns: Record<string, (item: Item) => string | number>;
}

/** Saves every page of a connection, however few of them are on the screen. */
export function CsvButton<Item>({ file, columns, ...list }: Props<Item>): ReactNode {
  const download = async (): Promise<void> => {
    const items = await readAll<Item>(list);
    const rows = items.map((item) => Object.values(columns).map((cell) => cell(item)));
    save(
      file,
      stringify([Object.keys(columns), ...rows], {
        escape_formulas: true,
        quoted_string: true,
        bom: true,
      }),
    );
  };
  const { trigger, isMutating, error } = useSWRMutation(file, download, { throwOnError: false });
  return (
    <>
      <button
        aria-label={`Download ${file}`}
        aria-busy={isMutating}
        disabled={isMutating}
        onClick={() => trigger()}
      >
        <Download /> CSV
      </button>
      {error && <Failure error={error} />}
    </>
  );
}

async function readAll<Item>({ query, variables }: PagedQuery): Promise<Item[]> {
  const items: Item[] = [];
  let page: Page<Item> | undefined;
  do {
    const after = page?.pageInfo.endCursor;
    page = pageIn<Item>(await request(query, { ...variables, first: 1000, after }));
    items.push(...page.items);
  } while (page.pageInfo.hasNextPage);
  return items;
}

function save(file: string, csv: string): void {
  const href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
  Object.assign(document.createElement('a'), { href, download: file }).click();
  URL.revokeObjectURL(href);
}
