import { stringify } from 'csv-stringify/browser/esm/sync';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import useSWRMutation from 'swr/mutation';
import { everyPage } from '../../client/paging';
import { type ItemOf, type PagedQuery, requestPage } from '../client/Page';
import { Failure } from '../parts/Loaded';

interface Props<Result, Variables> extends PagedQuery<Result, Variables> {
  file: string;
  columns: Record<string, (item: ItemOf<NoInfer<Result>>) => string | number>;
}

/** Saves every page of a connection, however few of them are on the screen. */
export function CsvButton<Result, Variables>({
  file,
  columns,
  ...list
}: Props<Result, Variables>): ReactNode {
  const download = async (): Promise<void> => {
    const items = await everyPage((after) => requestPage(list, 1000, after));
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

function save(file: string, csv: string): void {
  const href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
  Object.assign(document.createElement('a'), { href, download: file }).click();
  URL.revokeObjectURL(href);
}
