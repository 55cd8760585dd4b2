import { join } from 'node:path';
import { observe, table } from '../support/observe';
import { scratchFile, scratchFolder } from '../support/scratch';
import { useServer } from '../support/TestServer';
import { cli } from './cli';

const server = useServer();

const json = (value) => JSON.stringify(value);
const bad = (uri) => observe(uri, 'tabel');

async function lastRun(source) {
  const { runs } = await server.query(
    `query ($source: String) { runs(source: $source, first: 1) { nodes {
      status error problems(first: 1000) { nodes { severity code message file line uri } } } } }`,
    { source },
  );
  return { ...runs.nodes[0], problems: runs.nodes[0].problems.nodes };
}

/** Runs a command, checks that the stored run says all that the terminal did, and returns its problems. */
async function storedProblems(source, args, input = '') {
  const { stderr } = await cli(server, [...args, '--source', source], input);
  const { problems } = await lastRun(source);
  const stored = problems.map(
    ({ severity, message, uri }) =>
      `${severity.toLowerCase()}: ${message}${uri ? ` [${uri}]` : ''}`,
  );
  expect(stderr.trim().split('\n').sort()).toEqual(stored.sort());
  return problems;
}

const placesOf = (problems) => problems.map(({ file, line, code }) => [file, line, code]);

test('a stored run names the file and line of each bad record', async () => {
  const folder = scratchFolder({
    'a.jsonl': `\n${json(bad('p.a'))}\n\n${json(table('p.b'))}\n{oops\n`,
    'b.json': json([table('p.c'), bad('p.d')]),
    'c.csv': 'Usage\nuser,resource,at\n\na@example.com,p.b,never\n',
  });
  const [a, b, c] = ['a.jsonl', 'b.json', 'c.csv'].map((name) => join(folder, name));
  const problems = await storedProblems('p', ['upload', a, b, c, '-'], `\n\n${json(bad('p.e'))}\n`);
  expect(placesOf(problems)).toEqual([
    [a, 2, 'UNKNOWN_TYPE'],
    [a, 5, 'INVALID_JSON'],
    [b, null, 'UNKNOWN_TYPE'],
    [c, 4, 'INVALID_USAGE'],
    ['standard input', 3, 'UNKNOWN_TYPE'],
  ]);
  expect(problems[2].message).toContain(`${b}, record 2: `);
});

test('a stored run gives the reason why a row of CSV was skipped', async () => {
  const row = 'a@example.com,r.a,2026-03-01';
  const file = scratchFile('a.csv', `user,resource,at,count\n${row},1.200\n${row},1,200\n`);
  await cli(server, ['upload', file, '--source', 'reasons']);
  const { runs } = await server.query(
    '{ runs(source: "reasons") { nodes { problems { nodes { message } } } } }',
  );
  expect(runs.nodes[0].problems.nodes.map(({ message }) => message)).toEqual([
    expect.stringContaining(`${file}, line 2: The count "1.200" may be 1200 or have decimals.`),
    expect.stringContaining(`${file}, line 3: Expected 4 values, but found 5.`),
  ]);
});

test('warnings that are found after staging have their file and line too', async () => {
  const many = Array.from({ length: 1_200 }, (_, index) => json(table(`late.t${index}`)));
  const view = observe('postgres.default.late.public.v', 'table', {
    database_technology: 'postgres',
    raw_code: 'select (',
  });
  const folder = scratchFolder({
    'a.jsonl': `${many.join('\n\n')}\n`,
    'b.json': json([table('late.t1100'), view]),
  });
  const [a, b] = [join(folder, 'a.jsonl'), join(folder, 'b.json')];
  const problems = await storedProblems('late', ['upload', a, b]);
  expect(placesOf(problems)).toEqual([
    [a, 2201, 'DUPLICATE_URI'],
    [b, null, expect.stringMatching(/^SQL_/)],
  ]);
  expect(problems[1].message).toContain(`${b}, record 2: In raw_code`);
});

test('a file that stops the upload is named in the failed run', async () => {
  const file = scratchFile('a.jsonl', `${json(table('cut.a'))}\n\n{"uri":`);
  const { code, stderr } = await cli(server, ['upload', file, '--source', 'cut']);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Line 3 of ${file}`)]);
  expect(await lastRun('cut')).toMatchObject({ status: 'FAILED', error: stderr.trim() });
});

test('a warning about a script has its file and line', async () => {
  const file = scratchFile('a.sql', 'create table a (x int);\ncreate table b\n(x int;');
  const problems = await storedProblems('scripts', [
    'import',
    'sql',
    file,
    '--dialect',
    'postgres',
  ]);
  expect(problems.map((it) => [it.file, it.line])).toEqual([
    [file, 3],
    [file, null],
  ]);
});

test('lines may end in a carriage return alone', async () => {
  const body = `${json(table('cr.a'))}\r\r${json(bad('cr.b'))}\r${json(table('cr.c'))}\r`;
  const file = scratchFile('a.json', body);
  expect(placesOf(await storedProblems('cr', ['upload', file]))).toEqual([
    [file, 3, 'UNKNOWN_TYPE'],
  ]);
  const response = await server.fetch('/v1/sources/cr/runs', { method: 'POST', body });
  expect(await response.json()).toMatchObject({ unchanged: 2, problems: { nodes: [{ line: 3 }] } });
});

test.each(['{"line": 0, "value": {}}', json(table('wrapped.b')), '{oops'])(
  'a line that does not wrap a record fails the run: %s',
  async (line) => {
    const response = await server.fetch('/v1/sources/wrapped/runs', {
      method: 'POST',
      headers: { 'content-type': 'application/vnd.headwater.placed+jsonl' },
      body: `${json({ file: 'a', line: 1, value: table('wrapped.a') })}\n${line}\n`,
    });
    expect(response.status).toBe(400);
    expect(await response.text()).toContain('Line 2 of the upload is not a record with its place');
    expect(await server.resource('wrapped.a', 'uri')).toBeNull();
  },
);
