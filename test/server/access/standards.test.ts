import { codegen } from '@graphql-codegen/core';
import * as typescript from '@graphql-codegen/typescript';
import { buildClientSchema, getIntrospectionQuery, parse, printSchema } from 'graphql';
import { auditServer } from 'graphql-http';
import { useServer } from '../../support/TestServer';
import { createKey } from './createKey';

const server = useServer();
beforeAll(async () => {
  server.token = (await createKey(server, 'role: READER')).secret;
});

test('the graphql-http audit passes every MUST', async () => {
  const results = await auditServer({
    url: `${server.url}/graphql`,
    fetchFn: (url: string, init: RequestInit) => server.fetch(url.slice(server.url.length), init),
  });
  const musts = results.filter(({ name }) => name.startsWith('MUST'));
  expect(musts.length).toBeGreaterThan(10);
  expect(musts.filter(({ status }) => status !== 'ok').map(({ name }) => name)).toEqual([]);
});

test('GraphQL Code Generator produces types from the live endpoint', async () => {
  const everything = { specifiedByUrl: true, schemaDescription: true, inputValueDeprecation: true };
  const schema = buildClientSchema(await server.query(getIntrospectionQuery(everything)));
  const types = await codegen({
    filename: 'types.ts',
    schema: parse(printSchema(schema)),
    documents: [],
    config: {},
    plugins: [{ typescript: {} }],
    pluginMap: { typescript },
  });
  expect(types).toMatch(/export type Resource = \{[^}]*upstream: LineageConnection;/);
  expect(types).toContain('export type MutationUploadObservationsArgs = {');
});
