import { execFileSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { BIN } from '../support/headwater';
import { observe, table } from '../support/observe';
import { scratchFile } from '../support/scratch';
import { useServer } from '../support/TestServer';
import { cli } from './cli';

const server = useServer();

const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const pretty = (value) => JSON.stringify(value, null, 2);

/** Uploads files, and leaves their folders out of the messages. */
async function upload(source, files, flags = [], input = '') {
  const paths = Object.entries<string | Buffer>(files).map((file) => scratchFile(...file));
  const result = await cli(server, ['upload', ...paths, '--source', source, ...flags], input);
  for (const path of paths) result.stderr = result.stderr.replaceAll(path, basename(path));
  return result;
}

test('files of every form land as one run', async () => {
  const files = {
    'object.json': pretty(table('forms.a')),
    'array.json': `\uFEFF${pretty([table('forms.b'), table('forms.c')]).replaceAll('\n', '\r\n')}`,
    'lines.jsonl': `${lines(table('forms.d'))}\n\n${JSON.stringify(table('forms.e'))}`,
    'packed.ndjson.gz': gzipSync(lines(table('forms.f'))),
    'packed.json.gz': gzipSync(JSON.stringify([table('forms.g')])),
    'lines.json': lines(table('forms.h'), table('forms.i')),
    'joined.json': pretty(table('forms.j')) + pretty(table('forms.k')),
    'none.json': '[]',
  };
  const { code, stdout, stderr } = await upload('forms', files);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/^Run \d+ of forms: 11 created, 0 updated, 0 unchanged, 0 removed, 0 i/);
});

test.each([
  ['an array', pretty([table('piped.a'), table('piped.b')]), 2, 0],
  ['an object', pretty(table('piped.a')), 1, 0],
  ['lines, the first one broken', `{"uri":\n${lines(table('piped.a'))}`, 2, 1],
])('standard input may hold %s', async (_, input, received, invalid) => {
  const { stdout } = await upload('piped', {}, ['-', '--json'], input);
  expect(JSON.parse(stdout)).toMatchObject({ received, invalid });
});

test('text survives the reading of a large array', async () => {
  const meta = JSON.parse('{"__proto__": {"constructor": "é😀"}}');
  const description = 'é😀\n"'.repeat(30_000);
  const records = ['a', 'b'].map((it) => observe(`text.${it}`, 'table', { description, meta }));
  await upload('text', { 'a.json': JSON.stringify(records) });
  const stored = await server.resource('text.b', 'description meta');
  expect(JSON.stringify(stored)).toBe(JSON.stringify({ description, meta }));
});

test('an array need not fit in memory', () => {
  const path = scratchFile('a.json', `[${`"${'x'.repeat(20_000)}",`.repeat(3_000)}0]`);
  const reader = join(BIN, '../../connectors/kit/readJson.js');
  const count = `(async () => {
    let count = 0;
    for await (const _ of require(process.argv[1]).readJsonRecords(process.argv[2])) count++;
    process.stdout.write(String(count));
  })()`;
  const args = ['--max-old-space-size=32', '-e', count, reader, path];
  expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toBe('3001');
});

test('a problem names its own file, and its line or position', async () => {
  const { code, stdout, stderr } = await upload('places', {
    'a.jsonl': `${lines(table('places.a'))}\n{"uri": oops}\n${lines(table('places.b'))}`,
    'b.json': pretty([table('places.c'), observe('places.d', 'tabel')]),
  });
  expect(code).toBe(3);
  expect(stdout).toMatch(/3 created.* 2 invalid/);
  expect(stderr.trim().split('\n')).toEqual([
    expect.stringMatching(/^error: a.jsonl, line 3: This is not JSON \(.*oops/),
    expect.stringMatching(/^error: b.json, record 2: .*Did you mean "table"\? \[places.d\]$/),
  ]);
});

test('a snapshot with a broken line retires nothing', async () => {
  await server.upload('held', [table('held.a'), table('held.b')]);
  const file = `${lines(table('held.a'))}{"uri": "held.b",\n`;
  const { code, stderr } = await upload('held', { 'a.jsonl': file }, ['--snapshot']);
  expect(code).toBe(3);
  expect(stderr).toContain('The snapshot retired nothing');
  expect(await server.resource('held.b', 'observed')).toEqual({ observed: true });
});

test('an empty file beside others stops a snapshot', async () => {
  await server.upload('parts', [table('parts.a'), table('parts.b')]);
  const files = { 'a.jsonl': lines(table('parts.a')), 'b.jsonl': '' };
  const { code, stderr } = await upload('parts', files, ['--snapshot']);
  expect(code).toBe(1);
  expect(stderr).toContain('There is no record in b.jsonl');
  expect(await server.resource('parts.b', 'observed')).toEqual({ observed: true });
});

describe('a bad last file changes nothing', () => {
  const many = lines(...Array.from({ length: 2_500 }, (_, index) => table(`lost.t${index}`)));
  const array = pretty([table('lost.a'), table('lost.b')]);
  const header = 'user,resource,at\n';

  test.each([
    ['b.json', array.slice(0, -2), 'The JSON in b.json is cut short.'],
    ['b.json', array.replace('"lost.a"', 'lost'), 'Line 3 of b.json is not JSON (Unexpected "l")'],
    ['b.json', `${array}{"uri": "a"}`, 'an object follows the array'],
    ['b.json', '', 'There is no JSON in b.json.'],
    ['b.json', `{"all": [${`"${'x'.repeat(999)}",`.repeat(5_000)}0]}`, 'larger than the limit'],
    ['b.jsonl', many.slice(0, -9), 'Line 2500 of b.jsonl is not JSON and has no line break'],
    ['b.jsonl.gz', gzipSync(many).subarray(0, -20), 'its gzip data is cut short'],
    ['b.jsonl', Buffer.from('{"uri": "é"}\n', 'latin1'), 'it is not UTF-8 text'],
    ['b.csv', `${header}a@example.com,lost.`, 'Line 2 of b.csv has too few values'],
    ['b.csv', `${header}a@example.com,lost.a,"2026-`, 'b.csv is cut short or is not CSV'],
    ['b.csv', 'uri,type,name\n', 'b.csv has no header row with the columns user, resource and at'],
    ['b.csv', 'user,uri,date,time\n', 'The columns "date" and "time" of b.csv mean the same.'],
  ])('%s, case %#', async (name, content, message) => {
    const { code, stdout, stderr } = await upload('lost', { 'a.jsonl': many, [name]: content });
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(message)]);
    expect(await server.resource('lost.t0', 'uri')).toBeNull();
  });

  test.each([
    ['no-such.json', 'there is no such file'],
    [dirname(__filename), 'it is a folder'],
  ])('nor does one that cannot be opened, case %#', async (path, cause) => {
    const { code, stderr } = await upload('lost', { 'a.jsonl': many }, [path]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: `Cannot read ${path}: ${cause}.\n` });
    expect(await server.resource('lost.t0', 'uri')).toBeNull();
  });
});

describe('usage from CSV', () => {
  const usersOf = async (uri) => {
    const { users } = await server.resource(
      uri,
      'users { edges { count lastUsedAt node { name } } }',
    );
    return users.edges.map(({ node, count, lastUsedAt }) => [node.name, count, lastUsedAt]);
  };
  const spreadsheet = [
    'Usage report;;;',
    '',
    'Count;User Email;"Resource";Timestamp',
    '2,0; zoé@example.com ;$;2026-03-01 09:30:00',
    ';;;',
  ].join('\r\n');
  const client = [
    '      user       | resource |           at           | count ',
    '-----------------+----------+------------------------+-------',
    ' zoé@example.com | $        | 2026-03-01 10:30:00+01 |     2',
    '(1 row)',
  ].join('\n');

  test.each([
    [
      'plain',
      'user,resource,at,count\nzoé@example.com,$,2026-03-01T09:30:00Z,2.0E+00\n',
      'utf8',
      'utf-8',
    ],
    ['spreadsheet', spreadsheet, 'latin1', 'windows-1252'],
    ['tabs', `\uFEFF${spreadsheet.replaceAll(';', '\t')}`, 'utf16le', 'utf-16le'],
    ['client', client, 'utf8', 'utf-8'],
  ] as const)('%s', async (name, text, writtenAs, encoding) => {
    const file = Buffer.from(text.replace('$', `csv.${name}`), writtenAs);
    const { code, stderr } = await upload('csv', { 'a.csv': file }, ['--encoding', encoding]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(await usersOf(`csv.${name}`)).toEqual([
      ['zoé@example.com', 2, '2026-03-01T09:30:00.000Z'],
    ]);
  });

  test('dates and counts are read as spreadsheets write them', async () => {
    const rows = [
      ['2026/03/14', '1,200', '00:00'],
      ['14 March 2026', '1 200', '00:00'],
      ['14.03.2026', '1\u202f200', '00:00'],
      ['3/14/2026 9:30 PM', '1.200,00', '21:30'],
      ['Mar 14, 2026 12:05:00 AM', '1,200.00', '00:05'],
      ['14-Mar-2026 10:30 +01:00', "1'200", '09:30'],
      ['2026-03-14 9:30', '1,2E+03', '09:30'],
    ];
    const body = rows.map(([at, count], row) => `a@example.com;csv.form${row};${at};${count}\n`);
    const file = `user;uri;at;count\n${body.join('')}`;
    expect(await upload('csv', { 'a.csv': file })).toMatchObject({ code: 0, stderr: '' });
    for (const [row, [, , time]] of rows.entries()) {
      expect(await usersOf(`csv.form${row}`)).toEqual([
        ['a@example.com', 1200, `2026-03-14T${time}:00.000Z`],
      ]);
    }
  });

  test.each([
    ['dmy', '2026-02-01'],
    ['mdy', '2026-01-02'],
  ])('--date-order %s settles a date', async (order, day) => {
    const file = `user,uri,at\na@example.com,csv.${order},01/02/2026\n`;
    await upload('csv', { 'a.csv': file }, ['--date-order', order]);
    expect(await usersOf(`csv.${order}`)).toEqual([['a@example.com', 1, `${day}T00:00:00.000Z`]]);
  });

  test('an ambiguous row is skipped and named, never guessed', async () => {
    const rows = ['01/02/2026,1,', '2026-03-01,1.000,', '2026-03-01,1,000,x', '2026-03-02,,x'];
    const body = rows.map((row) => `a@example.com,csv.rows,${row}\n`).join('');
    const { code, stderr } = await upload('csv', { 'a.csv': `user,uri,at,count,tool\n${body}` });
    expect(code).toBe(3);
    expect(stderr.trim().split('\n')).toEqual([
      'warning: a.csv: ignoring the columns "tool".',
      expect.stringMatching(/a.csv, line 2: .* may be 2026-02-01 or 2026-01-02.*--date-order/),
      expect.stringMatching(/a.csv, line 3: The count "1.000" may be 1000 or have decimals/),
      expect.stringMatching(/a.csv, line 4: Expected 5 values, but found 6/),
    ]);
    expect(await usersOf('csv.rows')).toEqual([['a@example.com', 1, '2026-03-02T00:00:00.000Z']]);
  });
});
