import fc from 'fast-check';
import { GraphModel } from '../support/GraphModel';
import { applyToModel, applyToServer, randomStep } from '../support/randomSteps';
import { readGraph } from '../support/readGraph';
import { useServer } from '../support/TestServer';

const server = useServer();

const SOURCES = ['@p', '@q', '@r'];
const URIS = ['@a', '@b', '@c', '@d', '@e', '@f', '@g'];
const steps = fc.array(randomStep(SOURCES, URIS), { minLength: 8, maxLength: 12 });
const options = {
  seed: 20_261_225,
  numRuns: Number(process.env.PROPERTY_RUNS ?? 8),
  endOnFailure: true,
};

/** Gives each trial its own URIs and sources on the one server. */
let trials = 0;
function newNamespace() {
  const prefix = `t${trials++}.`;
  return {
    into: (value) => JSON.parse(JSON.stringify(value).replaceAll('@', prefix)),
    outOf: (value) => JSON.parse(JSON.stringify(value).replaceAll(prefix, '@')),
  };
}

test('after every step the graph equals the model, and history remembers it', async () => {
  const property = fc.asyncProperty(steps, async (steps) => {
    const { into } = newNamespace();
    const model = new GraphModel();
    const moments = [];
    for (const step of into(steps)) {
      applyToModel(model, step);
      const run = await applyToServer(server, step);
      const expected = model.graph(into(URIS));
      expect(await readGraph(server, into(URIS))).toEqual(expected);
      if (run) moments.push([run.finishedAt, expected]);
    }
    for (const [moment, expected] of moments) {
      expect(edgesOf(await readGraph(server, into(URIS), moment))).toEqual(edgesOf(expected));
    }
  });
  await fc.assert(property, options);
});

test('the order in which sources take their turns does not matter', async () => {
  const property = fc.asyncProperty(
    steps,
    fc.shuffledSubarray(SOURCES, { minLength: 3 }),
    async (steps, order) => {
      const bySource = order.flatMap((source) => steps.filter((step) => step.source === source));
      const graphs = [];
      for (const sequence of [steps, bySource]) {
        const { into, outOf } = newNamespace();
        for (const step of into(sequence)) await applyToServer(server, step);
        graphs.push(outOf(await readGraph(server, into(URIS))));
      }
      expect(graphs[1]).toEqual(graphs[0]);
    },
  );
  await fc.assert(property, { ...options, numRuns: options.numRuns / 2 });
});

/** History keeps edges. Properties are the last known, so they are left out. */
function edgesOf(graph) {
  return Object.entries(graph).map(([uri, it]) => ({
    uri,
    upstream: it?.upstream ?? {},
    downstream: it?.downstream ?? {},
    upstreamFields: it?.upstreamFields ?? {},
    definers: it?.definers ?? [],
    members: Object.keys(it?.members ?? {}).sort(),
  }));
}
