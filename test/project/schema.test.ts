import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  buildClientSchema,
  getIntrospectionQuery,
  lexicographicSortSchema,
  printSchema,
} from 'graphql';
import { useServer } from '../support/TestServer';

const server = useServer();

test('schema.graphql is what the server offers (if not: npm run schema)', async () => {
  const introspection = await server.query(getIntrospectionQuery({ specifiedByUrl: true }));
  const offered = printSchema(lexicographicSortSchema(buildClientSchema(introspection)));
  const committed = readFileSync(join(__dirname, '../../schema.graphql'), 'utf8');
  expect(committed.replace(/^#.*/, '').trim()).toBe(offered);
});

test('every type, field, argument and value has a description', async () => {
  const { __schema } = await server.query(getIntrospectionQuery());
  const undescribed = (element, path = element.name) => [
    ...(element.description ? [] : [path]),
    ...['fields', 'inputFields', 'enumValues', 'args']
      .flatMap((part) => element[part] ?? [])
      .flatMap((child) => undescribed(child, `${path}.${child.name}`)),
  ];
  const ours = __schema.types.filter(({ name }) => !name.startsWith('__'));
  expect(ours.length).toBeGreaterThan(30);
  expect(ours.flatMap((type) => undescribed(type))).toEqual([]);
});
