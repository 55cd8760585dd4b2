const LAYERS = 20;
const SCHEMAS = 200;
const COLUMNS = 19;
const WORDS = `order customer payment invoice product session event shipment refund account ledger
  campaign ticket visit stock supplier contract price review subscription`.split(/\s+/);
const COLUMN_NAMES = `id parent_id created_at updated_at status amount currency quantity name email
  country region channel category is_active score rank total note`.split(/\s+/);

export interface Node {
  uri: string;
  type: string;
  name: string;
  /** Positions in `nodes`. */
  parent?: number;
  upstream?: number[];
  members?: number[];
  properties?: { description?: string; [name: string]: unknown };
}

export type Graph = ReturnType<typeof generateGraph>;

/** The same graph for the same scale. At 1 it has 50,000 tables of 19 columns each. */
export function generateGraph(scale: number) {
  const random = seeded(20_261_225);
  const below = (limit: number) => Math.floor(random() * limit);
  const nodes: Node[] = [];
  // Nodes of one shape take far less memory.
  const add = ({ uri, type, name, parent, upstream, members, properties }: Node) =>
    nodes.push({ uri, type, name, parent, upstream, members, properties }) - 1;
  const some = (count: number, make: (i: number) => number) =>
    Array.from({ length: Math.max(1, Math.round(count)) }, (_, i) => make(i));
  const pick = (count: number, choose: () => number) => [...new Set(some(count, choose))];
  const anyOf = (list: number[]) => () => list[below(list.length)];

  const database = add({ uri: 'snowflake.acme.prod', type: 'database', name: 'prod' });
  const within = (parent: number, type: string, name: string, step = '') =>
    ({ uri: `${nodes[parent].uri}.${step}${name}`, type, name, parent }) as Node;
  const schemas = some(SCHEMAS, (i) => add(within(database, 'database_schema', `domain_${i}`)));

  const perLayer = Math.round((50_000 * scale) / LAYERS);
  const ofColumns = COLUMN_NAMES.map((_, i) => ({
    ordinal_position: i + 1,
    native_data_type: 'VARCHAR',
  }));
  const tables = some(perLayer * LAYERS, (i) => {
    const [subject, object] = [WORDS[below(WORDS.length)], WORDS[below(WORDS.length)]];
    const description = `One row for each ${subject} and ${object}.`;
    const table = add({
      ...within(schemas[i % SCHEMAS], 'table', `${subject}_${object}_${i}`),
      properties: { description, database_technology: 'snowflake', tags: [subject] },
    });
    COLUMN_NAMES.forEach((name, position) => {
      add({ ...within(table, 'column', name, 'column.'), properties: ofColumns[position] });
    });
    return table;
  });

  // Tables read the layer before, or now and then any earlier one, and mostly its first few tables.
  for (let i = perLayer; i < tables.length; i++) {
    const layer = Math.floor(i / perLayer);
    const upstream = pick(1 + below(3) + (random() < 0.11 ? 1 : 0), () => {
      const from = random() < 0.8 ? layer - 1 : below(layer);
      return tables[from * perLayer + Math.floor(random() ** 3 * perLayer)];
    });
    nodes[tables[i]].upstream = upstream;
    for (let column = 1; column <= COLUMNS; column++) {
      const source = () => anyOf(upstream)() + 1 + below(COLUMNS);
      nodes[tables[i] + column].upstream = pick(random() < 0.34 ? 2 : 1, source);
    }
  }
  // One table in 500 also feeds a table that it reads, which makes a cycle.
  for (let i = perLayer * 2; i < tables.length; i += 500) {
    (nodes[nodes[tables[i]].upstream[0]].upstream ??= []).push(tables[i]);
  }

  const numbered = (type: string, i: number) => ({
    uri: `${type}.${i}`,
    type,
    name: `${type} ${i}`,
  });
  const late = tables.slice(tables.length / 2);
  const dashboards = some(2_000 * scale, (i) =>
    add({ ...numbered('looker_dashboard', i), upstream: pick(3, anyOf(late)) }),
  );
  const users = some(2_000 * scale, (i) => add(numbered('user', i)));
  const teams = some(200 * scale, (i) =>
    add({ ...numbered('user_group', i), members: pick(15, anyOf(users)) }),
  );
  some(20 * scale, (i) =>
    add({ ...numbered('user_group', teams.length + i), members: pick(10, anyOf(teams)) }),
  );
  const usage = [...tables, ...dashboards].flatMap((resource) =>
    pick(1 + below(5), anyOf(users)).map((user) => ({
      resource,
      user,
      daysAgo: below(60) + 0.5,
      count: 1 + below(20),
    })),
  );
  return { nodes, tables, usage };
}

/** One in each hundred. Its place moves along, or it would always be the same column of a table. */
export function isRevised(id: number) {
  return id % 100 === Math.floor(id / 100) % 100;
}

/** Park and Miller's minimal standard generator. */
function seeded(state: number) {
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}
