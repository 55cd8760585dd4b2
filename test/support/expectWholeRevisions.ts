import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { GraphModel } from './GraphModel';
import { table } from './observe';
import { applyToModel, applyToServer, randomStep } from './randomSteps';
import { readGraphWith } from './readGraph';
import type { TestServer } from './TestServer';

/**
 * Lands random runs while several clients ask one large question again and again. Each answer must
 * be, whole, the answer at some revision between its request and its reply. The graph in it must be
 * the model's; impact, pictures and EQL must be what the server says of that revision when at rest.
 */
export async function expectWholeRevisions(
  writer: TestServer,
  readers: TestServer[],
  seed: number,
) {
  const uris = [...'abcdef'].map((it) => `seed${seed}.${it}`);
  const [root] = uris;
  const model = new GraphModel();
  const apply = (step) => (applyToModel(model, step), applyToServer(writer, step));
  // Impact refuses a URI that is not there, so one is kept.
  await apply({ source: `root${seed}`, observations: [table(root)] });

  const more = `
    impact(uris: ["${root}"]) {
      countsByType { value count } affected { edges { extent path { uri name } } } users { totalCount }
    }
    lineageGraph(uri: "${root}", upstreamDepth: -1, downstreamDepth: -1) {
      nodes { uri name } links { upstream downstream sources { name priority } }
    }
    resources(eql: "has upstream(uri = '${root}') or has child(uri ~ '^seed${seed}')") {
      totalCount nodes { uri description } countsBy(property: "type") { value count }
    }`;
  const read = (server: TestServer) => readGraphWith(server, uris, more);

  const revisions = [await read(writer)];
  const answers = [];
  let [started, writing] = [0, true];
  const reading = [0, 1, 2].map(async (n) => {
    while (writing) {
      const earliest = revisions.length - 1;
      const answer = await read(readers[n % readers.length]);
      answers.push({ answer, earliest, latest: started });
    }
  });
  const numRuns = 5 * Number(process.env.PROPERTY_RUNS ?? 6);
  const steps = fc.sample(randomStep([`p${seed}`, `q${seed}`], uris), { seed, numRuns });
  const writes = (async () => {
    for (const step of steps) {
      started++;
      await apply(step);
      revisions.push(await read(writer));
      expect(revisions.at(-1).graph).toEqual(model.graph(uris));
    }
  })();
  await Promise.all([writes.finally(() => (writing = false)), ...reading]);

  expect(answers.filter(({ earliest, latest }) => earliest < latest).length).toBeGreaterThan(10);
  for (const { answer, earliest, latest } of answers) {
    const candidates = revisions.slice(earliest, latest + 1);
    expect(answer).toEqual(candidates.find((it) => isDeepStrictEqual(it, answer)) ?? candidates[0]);
  }
}
