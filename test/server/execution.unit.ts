import fc from 'fast-check';
import { buildSchema, execute, parse } from 'graphql';
import { buildExecutionContext, type ExecutionContext } from 'graphql/execution/execute';
import { Answer } from '../../src/server/execution/Answer';
import { planFields } from '../../src/server/execution/planFields';

const LEAVES = { text: 'String', count: 'Int!', numbers: '[Int!]' };
const BRANCHES = { one: 'Query', sure: 'Query!', some: '[Query]', all: '[Query!]!' };
const fields = Object.entries({ ...LEAVES, ...BRANCHES }).map(([name, type]) => `${name}: ${type}`);
const schema = buildSchema(`type Query { ${fields.join(' ')} echo(n: Int = 7): Int }`);

function selection(depth: number): fc.Arbitrary<string> {
  const leaf = fc.constantFrom(
    ...Object.keys(LEAVES),
    '__typename',
    '__proto__: text',
    'echo',
    'given: echo(n: $n)',
    'skipped: count @skip(if: true)',
    '...Shared',
  );
  const branch = () =>
    fc
      .tuple(fc.constantFrom(...Object.keys(BRANCHES)), selection(depth - 1))
      .map((it) => it.join(' '));
  const field = depth === 0 ? leaf : fc.oneof(leaf, branch());
  return fc.array(field, { minLength: 1, maxLength: 4 }).map((it) => `{ ${it.join(' ')} }`);
}

const FAULTS = [
  () => null,
  () => Promise.resolve(null),
  () => Promise.reject(new Error('Rejected.')),
  () => new Error('Returned.'),
  () => {
    throw new Error('Thrown.');
  },
];

/** A resolver that answers at once or later, by chance, and goes wrong at its `faulty`th path. */
function resolverFor(late: boolean[], fault: () => unknown, faulty: number) {
  const paths: string[] = [];
  return (_source, args, _context, { fieldName, path }) => {
    let name = '';
    for (let step = path; step; step = step.prev) name += ` ${step.key}`;
    if (!paths.includes(name)) paths.push(name);
    const index = paths.indexOf(name);
    if (index === faulty) return fault();
    const list = [{}, Promise.resolve({})];
    const values = {
      text: name,
      count: index,
      numbers: [1, 2],
      echo: args.n,
      some: list,
      all: list,
    };
    const value = values[fieldName] ?? {};
    return late[index % late.length] ? Promise.resolve(value) : value;
  };
}

test('a query gets the data and the error that graphql-js gives it', async () => {
  const late = fc.array(fc.boolean(), { minLength: 1 });
  const trial = fc.asyncProperty(
    selection(3),
    late,
    fc.constantFrom(...FAULTS),
    fc.nat(20),
    async (selected, late, fault, faulty) => {
      const args = {
        schema,
        document: parse(
          `query ($n: Int) ${selected} fragment Shared on Query { text one { count } }`,
        ),
        variableValues: { n: 3 },
        fieldResolver: resolverFor(late, fault, faulty),
      };
      const request = buildExecutionContext(args) as ExecutionContext;
      const answer = await new Answer(request).fill(planFields(request));
      expect(JSON.stringify(answer)).toBe(JSON.stringify(await execute(args)));
    },
  );
  await fc.assert(trial, { numRuns: 300 });
});
