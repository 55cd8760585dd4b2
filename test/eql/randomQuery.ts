import fc from 'fast-check';

export const IDS = [...Array(14).keys()];
export const TYPES = ['table', 'column', 'user', 'user_group'];
export const VALUES = [1, 2.5, -3, 'a', 'B', '', '1', true, false];

/** Each relationship's inverse. */
export const INVERSES = Object.fromEntries(
  [
    ['upstream', 'downstream'],
    ['upstream_fields', 'downstream_fields'],
    ['parent', 'child'],
    ['definer', 'defined'],
    ['member', 'group'],
    ['user', 'used'],
  ].flatMap(([one, other]) => [
    [one, other],
    [other, one],
  ]),
);

export interface World {
  /** The properties of a resource, `uri` and `observed` among them. */
  properties(id: number): Record<string, unknown>;
  /** The resources that are this one's R, one hop away. */
  next(id: number, relationship: string, days?: number): number[];
}

/** A query as text, and what it means, asked of one resource at a time. */
interface Query {
  text: string;
  holds(world: World, id: number): boolean;
}

const literal = fc.constantFrom(...VALUES, ...TYPES, 'r.1', 'r.12');
const property = fc.constantFrom('uri', 'type', 'tags', 'meta.x', 'meta.x', 'meta.x');

const COMPARISONS = {
  '=': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function valueOf(world: World, id: number, name: string) {
  return name.split('.').reduce((it, key) => it?.[key], world.properties(id));
}

function someValue(name: string, text: string, passes: (value) => boolean): Query {
  // `meta.x` is in backticks, since a small graph may not have it.
  const written = name.replace('.x', '.`x`');
  return {
    text: `${written} ${text}`,
    holds: (world, id) => [valueOf(world, id, name)].flat().some(passes),
  };
}

const propertyTest: fc.Arbitrary<Query> = fc.oneof(
  fc
    .tuple(property, fc.constantFrom(...Object.keys(COMPARISONS)), literal)
    .map(([name, operator, value]) =>
      someValue(
        name,
        `${operator} ${JSON.stringify(value)}`,
        (it) => typeof it === typeof value && COMPARISONS[operator](it, value),
      ),
    ),
  fc
    .tuple(property, fc.boolean(), fc.array(literal, { minLength: 1 }))
    .map(([name, not, list]) =>
      someValue(name, `${not ? 'not ' : ''}in (${JSON.stringify(list).slice(1, -1)})`, (it) =>
        list.some((value) => typeof value === typeof it) ? list.includes(it) !== not : false,
      ),
    ),
  fc
    .tuple(property, fc.constantFrom('~', '~*', '!~'), fc.constantFrom('b', '^r\\.1', 'user|a$'))
    .map(([name, operator, pattern]) => {
      const expression = new RegExp(pattern, operator === '~*' ? 'i' : '');
      const passes = (it) => typeof it === 'string' && expression.test(it) === (operator !== '!~');
      return someValue(name, `${operator} '${pattern}'`, passes);
    }),
  fc.tuple(property, fc.boolean()).map(([name, not]) => ({
    text: someValue(name, not ? 'is not null' : 'IS NULL', Boolean).text,
    holds: (world, id) => ((valueOf(world, id, name) ?? null) === null) !== not,
  })),
  fc.constantFrom(...IDS).map((id) => someValue('uri', `= "R.${id}"`, (it) => it === `r.${id}`)),
  fc.constant({ text: 'true', holds: () => true }),
);

function reach(world: World, id: number, relationship: string, hops: number, days?: number) {
  const reached = new Set<number>();
  for (let level = [id], depth = 0; depth < hops && level.length > 0; depth++) {
    const next = level.flatMap((it) => world.next(it, relationship, days));
    level = next.filter((it) => !reached.has(it) && reached.add(it));
  }
  return [...reached];
}

function related(name: string, inverse: boolean, test: Query, bound: number | null): Query {
  const [isUsage, isDefinition] = [name.startsWith('use'), name.startsWith('define')];
  const limit = isDefinition ? null : bound;
  const args = limit === null ? test.text : `${test.text}, ${isUsage ? `-${limit}d` : limit}`;
  const hops = isUsage || isDefinition ? 1 : (limit ?? Infinity);
  const days = isUsage ? (limit ?? undefined) : undefined;
  const form = `is ${name} ${['used', 'defined'].includes(name) ? 'by' : 'of'}`;
  return {
    text: `${inverse ? form : `has ${name}`}(${args})`,
    holds: (world, id) =>
      reach(world, id, inverse ? INVERSES[name] : name, hops, days).some((it) =>
        test.holds(world, it),
      ),
  };
}

export const randomQuery = fc.letrec<{ query: Query }>((tie) => {
  const query = tie('query');
  const relationship = fc.constantFrom(...Object.keys(INVERSES));
  const bound = fc.option(fc.nat(4), { freq: 2 });
  return {
    query: fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      { weight: 3, arbitrary: propertyTest },
      {
        weight: 4,
        arbitrary: fc.tuple(relationship, fc.boolean(), query, bound).map((it) => related(...it)),
      },
      query.map((it): Query => ({ text: `not ${it.text}`, holds: (...at) => !it.holds(...at) })),
      fc.tuple(query, query).map(([a, b]): Query => ({
        text: `(${a.text} AND ${b.text})`,
        holds: (...at) => a.holds(...at) && b.holds(...at),
      })),
      fc.tuple(query, query).map(([a, b]): Query => ({
        text: `(${a.text} or ${b.text})`,
        holds: (...at) => a.holds(...at) || b.holds(...at),
      })),
    ),
  };
}).query;
