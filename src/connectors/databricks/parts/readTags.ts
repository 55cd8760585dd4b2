import type { Observation } from '../../../model/records';
import { claim, type Crawl } from '../Crawl';
import type { Found, Inventory } from '../Inventory';
import type { Row } from '../Warehouse';

const LEVELS = ['catalog', 'schema', 'table', 'column'] as const;
type Level = (typeof LEVELS)[number];

/** A tag without a value goes to `tags`, and one with a value to `meta`. */
export async function* readTags(
  { warehouse, inventory }: Crawl,
  level: Level,
): AsyncGenerator<Observation> {
  const names = LEVELS.slice(0, LEVELS.indexOf(level) + 1).map((name) => `${name}_name`);
  const sql = `
    SELECT ${names.join(', ')}, tag_name, tag_value
    FROM system.information_schema.${level}_tags
    ORDER BY tag_name`;

  const tagged = new Map<Found, Row[]>();
  for await (const row of warehouse.query(sql)) {
    const resource = find(inventory, level, row);
    if (resource) tagged.set(resource, [...(tagged.get(resource) ?? []), row]);
  }
  for (const [resource, rows] of tagged) {
    const tags = rows.filter((row) => !row.tag_value).map((row) => row.tag_name);
    const meta = rows.filter((row) => row.tag_value).map((row) => [row.tag_name, row.tag_value]);
    yield claim(resource, {
      tags: tags.length > 0 ? tags : undefined,
      meta: meta.length > 0 ? Object.fromEntries(meta) : undefined,
    });
  }
}

function find(inventory: Inventory, level: Level, row: Row): Found | undefined {
  const names = [row.catalog_name, row.schema_name, row.table_name];
  if (level === 'column') return inventory.column(names, row.column_name);
  return level === 'table' ? inventory.table(...names) : inventory.container(...names);
}
