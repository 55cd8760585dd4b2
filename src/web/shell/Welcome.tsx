import type { ReactNode } from 'react';

/** What an empty server shows. */
export function Welcome(): ReactNode {
  const url = `--url ${location.origin}`;
  return (
    <div className="notice">
      <h1>Nothing here yet</h1>
      <p>Load some metadata in one of these ways, then reload this page.</p>
      <h2>Import a dbt project</h2>
      <pre>headwater import dbt path/to/project {url}</pre>
      <h2>Upload observations of your own</h2>
      <pre>
        {`echo '{"uri": "shop.orders", "properties": {"type": "table", "name": "orders"}}' > shop.jsonl\n`}
        headwater upload shop.jsonl --source shop {url}
      </pre>
      <h2>Or look around a sample data stack</h2>
      <pre>headwater serve --demo</pre>
    </div>
  );
}
