import fc from 'fast-check';
import { GraphModel } from '../support/GraphModel';
import { table } from '../support/observe';
import { applyToModel, applyToServer, randomStep } from '../support/randomSteps';
import { readGraph } from '../support/readGraph';
import { SERVER_URL } from '../support/TestDatabase';
import { TestServer, useServer } from '../support/TestServer';

const indexed = useServer();
// On a Postgres server, the writes go through a second process whose index is off.
let writer = indexed;
beforeAll(async () => {
  if (!SERVER_URL) return;
  const env = { HEADWATER_ADJACENCY_INDEX: 'false' };
  writer = await new TestServer({ database: indexed.database, env }).start();
});
afterAll(() => writer !== indexed && writer.stop());

/** Postgres serves every walk that has `asOf`. */
const FAR_AHEAD = '2999-01-01T00:00:00Z';

test('under concurrent writes, the index and Postgres give the same walks at once', async () => {
  const writers = ['p', 'q', 'r'].map(async (name, index) => {
    const uris = [...'abcdef'].map((it) => `${name}.${it}`);
    const steps = fc.sample(randomStep([`${name}1`, `${name}2`], uris), {
      seed: 60 + index,
      numRuns: 15,
    });
    const model = new GraphModel();
    const edges = '(depth: -1) { totalCount edges { depth path { uri } } }';
    const walks = `upstream${edges} downstream${edges} downstreamFields${edges}`;
    for (const step of steps) {
      applyToModel(model, step);
      await applyToServer(writer, step);
      const expected = model.graph(uris);
      expect(await readGraph(indexed, uris)).toEqual(expected);
      const uri = uris.find((it) => expected[it]) ?? uris[0];
      const fromIndex = await indexed.resource(uri, walks);
      expect(await indexed.resource(uri, walks, FAR_AHEAD)).toEqual(fromIndex);
      expect(await writer.resource(uri, walks)).toEqual(fromIndex);
    }
  });
  await Promise.all(writers);
});

test('a change too large to patch in is seen at once too', async () => {
  const inputs = Array.from({ length: 260 }, (_, i) => `input.${i}`);
  const count = () => indexed.resource('input.0', 'downstream { totalCount }');
  await writer.upload(
    'large',
    Array.from({ length: 200 }, (_, i) => table(`wide.${i}`, ...inputs)),
  );
  expect(await count()).toEqual({ downstream: { totalCount: 200 } });
  await writer.upload('large', [table('wide.0')]);
  expect(await count()).toEqual({ downstream: { totalCount: 199 } });
});
