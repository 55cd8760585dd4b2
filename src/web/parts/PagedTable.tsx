import type { ReactNode } from 'react';
import useSWRInfinite from 'swr/infinite';
import { type ItemOf, type Page, type PagedQuery, requestPage } from '../client/Page';
import { Loaded } from './Loaded';
import { type Columns, Table } from './Table';

const PAGE_SIZE = 50;

interface Props<Result, Variables> extends PagedQuery<Result, Variables> {
  columns: Columns<ItemOf<NoInfer<Result>>>;
  /** What to say if there is nothing. */
  empty?: string;
}

/** A connection as a table that grows by a page at a time, and says how much is left. */
export function PagedTable<Result, Variables>({
  query,
  variables,
  columns,
  empty,
}: Props<Result, Variables>): ReactNode {
  const answer = useSWRInfinite(
    (_index, before: Page<unknown> | null) => ({
      query,
      variables,
      after: before?.pageInfo.endCursor,
    }),
    ({ after }) => requestPage({ query, variables }, PAGE_SIZE, after),
    { revalidateFirstPage: false, revalidateOnMount: true },
  );
  return (
    <Loaded answer={answer}>
      {(pages) => {
        const items = pages.flatMap((page) => page.items);
        const { totalCount, pageInfo } = pages.at(-1)!;
        if (!items.length) return <p className="muted">{empty ?? 'None.'}</p>;
        return (
          <>
            <Table items={items} columns={columns} />
            {pageInfo.hasNextPage && (
              <p className="row muted" aria-busy={answer.isValidating}>
                <button onClick={() => answer.setSize(pages.length + 1)}>Show more</button>
                {items.length.toLocaleString()} of {totalCount.toLocaleString()}
              </p>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
