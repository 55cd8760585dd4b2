import { observe } from '../support/observe';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';

const server = useServer({ env: { HEADWATER_MAX_OBJECTS: '500' } });

const FIELDS = 'observations { source { name } scope origin properties }';

test("each source's own properties are listed apart, strongest first", async () => {
  const weak = observe('o.t', 'table', { description: 'Weak', tags: ['a'] });
  const strong = observe('o.t', 'table', { tags: ['b'] });
  await server.upload('a', [{ ...weak, scope: 'part' }], { settings: { priority: 1 } });
  await server.upload('b', [strong], { settings: { priority: 2 } });
  expect((await server.resource('o.t', FIELDS)).observations).toEqual([
    { source: { name: 'b' }, scope: '', origin: 'DECLARED', properties: strong.properties },
    { source: { name: 'a' }, scope: 'part', origin: 'DECLARED', properties: weak.properties },
  ]);
});

test('an inferred column says so, and a placeholder has no observations', async () => {
  await server.upload('views', [observe('o.db.s.v', 'table', { raw_code: 'select a from base' })]);
  expect(await server.resource('o.db.s.v.column.a', FIELDS)).toMatchObject({
    observations: [{ source: { name: 'views' }, origin: 'INFERRED', properties: { name: 'a' } }],
  });
  expect(await server.resource('o.db.s.base', FIELDS)).toEqual({ observations: [] });
});

test('observations count towards the limit on objects', async () => {
  await server.upload(
    'many',
    times(300, (index) => ({ ...observe('o.many'), scope: `s${index}` })),
  );
  const { observations } = await server.resource('o.many', 'observations { scope }');
  expect(observations).toHaveLength(300);
  expect(await server.refusal(`{ resource(uri: "o.many") { ${FIELDS} } }`)).toMatchObject({
    code: 'TOO_MANY_OBJECTS',
  });
});
