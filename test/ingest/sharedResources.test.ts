import fc from 'fast-check';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';

const server = useServer();

/** Each scope gives one resource a name, and one unobserved container the same name. */
const records = (source, [scope, name]) => [
  { uri: `${source}.claimed`, scope, properties: { type: 'table', name, tags: [name] } },
  {
    uri: `${source}.child.${scope}`,
    scope,
    properties: {
      type: 'table',
      name: 'child',
      container_chain: [
        { uri: `${source}.hinted`, name, native_type: 'schema', normalized_type: 'schema' },
      ],
    },
  },
];

/** These rank last and are the newest, so a search for an equal claim has to look past them. */
const crowd = times(25, (n) => [`z${n}`, 'usual']);
const scope = fc.constantFrom(...'abcde');
/** Null empties the scope. */
const statement = fc.tuple(scope, fc.constantFrom('usual', 'usual', 'odd', 'rare', null));
const upload = fc.uniqueArray(statement, { minLength: 1, maxLength: 3, selector: ([it]) => it });

test('what many scopes say of one resource is merged by rank, however it comes and goes', async () => {
  let trials = 0;
  const property = fc.asyncProperty(
    fc.array(upload, { minLength: 15, maxLength: 15 }),
    async (uploads) => {
      const source = `crowd${trials++}`;
      const said = new Map();
      for (const statements of [[...times(5, (n) => ['abcde'[n], 'odd']), ...crowd], ...uploads]) {
        const sent = statements.filter(([, name]) => name).flatMap((it) => records(source, it));
        const scopes = statements.map(([scope]) => scope);
        await server.upload(source, sent, { snapshot: true, scopes, force: true });

        for (const [scope, name] of statements) said.set(scope, name);
        const names = [...said.keys()].sort().flatMap((scope) => said.get(scope) ?? []);
        const [name, tags] = [names[0], [...new Set(names)]];
        expect(await server.resource(`${source}.claimed`, 'name tags')).toEqual({ name, tags });
        expect(await server.resource(`${source}.hinted`, 'name')).toEqual({ name });
      }
    },
  );
  const numRuns = Number(process.env.PROPERTY_RUNS ?? 3);
  await fc.assert(property, { seed: 1, unbiased: true, numRuns, endOnFailure: true });
});
