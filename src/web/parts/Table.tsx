import type { ReactNode } from 'react';
import useSWRInfinite from 'swr/infinite';
import { type ItemOf, type Page, type PagedQuery, requestPage } from '../client/Page';
import { Loaded } from './Loaded';

/** Each column's heading and cell. A heading that starts with # is that of a column of numbers. */
export type Columns<Item> = Record<string, (item: Item) => ReactNode>;

interface TableProps<Item> {
  items: Item[];
  columns: Columns<Item>;
}

export function Table<Item>({ items, columns }: TableProps<Item>): ReactNode {
  const shown = Object.entries(columns).map(([heading, cell]) => ({
    heading: heading.replace('#', ''),
    className: heading.startsWith('#') ? 'number' : undefined,
    cell,
  }));
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {shown.map(({ heading, className }) => (
              <th key={heading} className={className}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item, index) => (
            <tr key={index}>
              {shown.map(({ heading, className, cell }) => (
                <td key={heading} className={className}>
                  {formatted(cell(item))}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function formatted(content: ReactNode): ReactNode {
  if (content === 0) return <span className="faint">0</span>;
  return typeof content === 'number' ? content.toLocaleString() : content;
}

const PAGE_SIZE = 50;

interface PagedTableProps<Result, Variables> extends PagedQuery<Result, Variables> {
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
}: PagedTableProps<Result, Variables>): ReactNode {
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
