/** An observation named after the last part of its URI. */
export function observe(uri: string, type = 'table', properties = {}, relationships?: object) {
  return { uri, properties: { type, name: uri.split('.').at(-1), ...properties }, relationships };
}

/** A table that reads these URIs. */
export function table(uri: string, ...upstream: string[]) {
  return observe(uri, 'table', {}, { upstream });
}

/** A column of a table, computed from these fields. */
export function column(tableUri: string, name: string, ...upstream_fields: string[]) {
  const uri = `${tableUri}.column.${name}`;
  return observe(uri, 'column', { parent_container: tableUri }, { upstream_fields });
}
