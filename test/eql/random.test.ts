import fc from 'fast-check';
import { useServer } from '../support/TestServer';
import { find, load, RESOURCES } from './find';
import { IDS, INVERSES, randomQuery, TYPES, VALUES, type World } from './randomQuery';

const server = useServer();
const DAY = 24 * 3600 * 1000;
const uriOf = (id: number) => `r.${id}`;

const id = fc.constantFrom(...IDS);
const ids = fc.array(id, { maxLength: 2 });
const value = fc.constantFrom(...VALUES, null);
const resource = fc.record({
  type: fc.constantFrom(...TYPES),
  tags: fc.option(fc.subarray(['a', 'B', '1']), { nil: undefined }),
  meta: fc.record({ x: fc.oneof(value, fc.array(value, { maxLength: 3 })) }, { requiredKeys: [] }),
  parent: fc.array(id, { maxLength: 1 }),
  upstream: ids,
  upstream_fields: ids,
  definer: ids,
  member: ids,
  uses: fc.array(fc.record({ used: id, daysAgo: fc.nat(4) }), { maxLength: 2 }),
});
/** The last two ids are at most referred to, and so are placeholders. */
const observed = IDS.slice(0, -2);
const graphs = fc.sample(fc.tuple(...observed.map(() => resource)), { seed: 7, numRuns: 4 });

function worldOf(graph: (typeof graphs)[number]): World {
  const stated = (from: number, relationship: string, days = Infinity): number[] => {
    if (relationship !== 'used') return graph[from]?.[relationship] ?? [];
    return (graph[from]?.uses ?? []).filter((it) => it.daysAgo < days).map((it) => it.used);
  };
  return {
    properties: (of) => ({ type: 'unknown', ...graph[of], uri: uriOf(of) }),
    next: (of, relationship, days) => [
      ...stated(of, relationship, days),
      ...IDS.filter((other) => stated(other, INVERSES[relationship], days).includes(of)),
    ],
  };
}

async function upload(graph: (typeof graphs)[number]) {
  const observations = graph.map(({ type, tags, meta, ...links }, at) => ({
    uri: uriOf(at),
    properties: { type, name: 'n', tags, meta, parent_container: links.parent.map(uriOf)[0] },
    relationships: {
      upstream: links.upstream.map(uriOf),
      upstream_fields: links.upstream_fields.map(uriOf),
      definers: links.definer.map(uriOf),
      members: links.member.map(uriOf),
    },
  }));
  await load(server, observations);
  // A second source makes some edges twice.
  await load(server, observations.slice(0, 4), 'twin');
  const usage = graph.flatMap(({ uses }, at) =>
    uses.map(({ used, daysAgo }) => ({
      user: uriOf(at),
      resource: uriOf(used),
      at: new Date(Date.now() - (daysAgo + 0.5) * DAY),
    })),
  );
  await server.recordUsage('usage', usage);
}

// Each graph replaces the one before, so retired resources and closed edges pile up.
describe.each(graphs.map((graph, seed) => ({ graph, seed })))('graph $seed', ({ graph, seed }) => {
  const world = worldOf(graph);
  beforeAll(() => upload(graph));
  afterAll(() => server.deleteSource('usage'));

  test('a random query finds what an in-memory evaluator does', async () => {
    const agrees = fc.asyncProperty(randomQuery, async ({ text, holds }) => {
      const expected = observed.filter((it) => holds(world, it)).map(uriOf);
      expect(await find(server, text)).toEqual(expected.sort());
    });
    await fc.assert(agrees, { seed, numRuns: 80 });
  });

  test('a random query filters a traversal alike, now and as of now', async () => {
    const asOf = new Date().toISOString();
    const reached = await server.uris('r.0', 'upstream(depth: -1)');
    const agrees = fc.asyncProperty(randomQuery, async ({ text, holds }) => {
      const expected = reached.filter((uri) => holds(world, Number(uri.slice(2))));
      const connection = `upstream(depth: -1, eql: ${JSON.stringify(text)})`;
      expect(await server.uris('r.0', connection)).toEqual(expected);
      expect(await server.uris('r.0', connection, asOf)).toEqual(expected);
    });
    await fc.assert(agrees, { seed, numRuns: 15 });
  });

  test('has upstream(uri = X) is what lies downstream of X', async () => {
    for (const uri of observed.map(uriOf)) {
      const eql = `has upstream(uri = "${uri}") and observed is not null`;
      expect(await find(server, eql)).toEqual(await server.uris(uri, 'downstream(depth: -1)'));
    }
  });
});

test('a mangled query is answered, or is a syntax error with a place', async () => {
  const debris = fc.constantFrom(...'()"\'`\\,.-*{[~=\0\n\ud800é😀', '', ' not ', '1e999', ';--');
  const edit = fc.tuple(fc.nat(), fc.nat(3), debris);
  const mangled = fc
    .tuple(randomQuery, fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([query, edits]) =>
      edits.reduce((text, [place, cut, added]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + added + text.slice(at + cut);
      }, query.text),
    );
  const codes = new Set();
  const survives = fc.asyncProperty(mangled, async (eql) => {
    const { errors: [error] = [] } = await server.request(RESOURCES, { eql });
    codes.add(error?.extensions.code);
    const place = { line: expect.any(Number), column: expect.any(Number) };
    if (error) expect(error.extensions).toMatchObject({ code: 'EQL_SYNTAX', ...place });
  });
  await fc.assert(survives, { seed: 1, numRuns: 400 });
  expect(codes).toEqual(new Set([undefined, 'EQL_SYNTAX']));
});
