/** Runs an import that must land whole, and returns its report. */
export async function importDbt(server, path, ...flags) {
  const { code, stdout, stderr } = await server.cli(['import', 'dbt', path, '--json', ...flags]);
  if (code !== 0) throw new Error(`The import ended with ${code}: ${stderr}${stdout}`);
  const run = JSON.parse(stdout);
  return { ...run, problems: run.problems.nodes };
}

/** A resource's upstream fields, as `{ uri: clauses }`. */
export async function fieldsOf(server, uri) {
  const { upstreamFields } = await server.resource(
    uri,
    'upstreamFields { edges { node { uri } clauses } }',
  );
  return Object.fromEntries(
    upstreamFields.edges.map(({ node, clauses }) => [node.uri, clauses.sort()]),
  );
}

export async function columnsOf(server, uri) {
  const { columns } = await server.resource(uri, 'columns { name }');
  return columns.map((column) => column.name);
}

/** What a change to one resource affects, as `{ uri: extent }`. */
export async function impactOf(server, uri) {
  const { impact } = await server.query(
    'query ($uri: String!) { impact(uris: [$uri]) { affected(first: 10000) { edges { node { uri } extent } } } }',
    { uri },
  );
  return Object.fromEntries(impact.affected.edges.map(({ node, extent }) => [node.uri, extent]));
}
