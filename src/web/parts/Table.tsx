import type { ReactNode } from 'react';

/** Each column's heading and cell. A heading that starts with # is that of a column of numbers. */
export type Columns<Item> = Record<string, (item: Item) => ReactNode>;

interface Props<Item> {
  items: Item[];
  columns: Columns<Item>;
}

export function Table<Item>({ items, columns }: Props<Item>): ReactNode {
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
