import { once } from 'node:events';
import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { eventually } from '../support/eventually';
import { spawnHeadwater } from '../support/headwater';
import { observe } from '../support/observe';
import { scratchFolder } from '../support/scratch';
import { useServer } from '../support/TestServer';

const ROOT = join(__dirname, '../..');
const TOKEN = 'a-secret-token';
const SOURCE = 'nightshift.127.0.0.1';
const TABLES = 'postgres.db.example.com.shop.public';

const uriOf = (id) => `${SOURCE}.job.${id}`;
const table = (name) => ({
  host: 'db.example.com',
  database: 'shop',
  schema: 'public',
  table: name,
});
const job = (id, folder, title) => ({
  id,
  folder,
  title,
  reads: [table('orders')],
  builds: table(title),
});
const JOBS = [
  job('1', 'Sales', 'Revenue'),
  job('2', 'Sales', 'Refunds'),
  job('3', 'Drafts', 'Ideas'),
];

/** The page's blocks of code, each of which names its file in its first line. */
const blocks = [
  ...readFileSync(join(ROOT, 'docs/write-a-connector.md'), 'utf8').matchAll(
    /^```ts\n\/\/ (\S+)\n(.*?)^```/gms,
  ),
].map(([, path, code]) => ({ path, code }));

const server = useServer();
let bin;
let host;
let pagesAsked;
/** Each takes the place of Nightshift for one request, or returns false to let it through. */
let interceptors;

const nightshift = createServer(async (request, response) => {
  const page = Number(new URL(request.url, host).searchParams.get('page'));
  pagesAsked.push(page);
  if (await interceptors.shift()?.(response)) return;
  const { authorization } = request.headers;
  if (authorization !== `Bearer ${TOKEN}`) response.writeHead(401).end(`Bad ${authorization}`);
  else {
    const jobs = JOBS.slice(2 * page - 2, 2 * page);
    response.end(JSON.stringify({ jobs, hasMore: page === 1 }));
  }
});
const reply =
  (status, body = '') =>
  (response) =>
    response.writeHead(status, { 'retry-after': '0' }).end(body);
const pass = () => false;

beforeAll(async () => {
  bin = buildWithExample();
  await once(nightshift.listen(0, '127.0.0.1'), 'listening');
  host = `http://127.0.0.1:${nightshift.address().port}`;
});
beforeEach(() => void ([pagesAsked, interceptors] = [[], []]));
afterAll(() => void nightshift.close().closeAllConnections());

/** Follows the page in a copy of Headwater, and returns that copy's command. */
function buildWithExample() {
  const copy = scratchFolder();
  for (const path of ['package.json', 'dist', 'src']) {
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  }
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  for (const { path, code } of blocks) {
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    appendFileSync(join(copy, path), code);
  }
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, copy);
  const paths = blocks.map(({ path }) => join(copy, path));
  const typeRoots = [join(ROOT, 'node_modules/@types')];
  const program = ts.createProgram(paths, { ...options, typeRoots });
  for (const file of paths.map((path) => program.getSourceFile(path))) {
    expect(program.getSemanticDiagnostics(file).map((it) => it.messageText)).toEqual([]);
    program.emit(file);
  }
  return join(copy, 'dist/cli/main.js');
}

function start(flags, env = {}) {
  const settings = { HEADWATER_URL: server.url, NIGHTSHIFT_HOST: host, NIGHTSHIFT_TOKEN: TOKEN };
  return spawnHeadwater(['crawl', 'nightshift', ...flags], { ...settings, ...env }, bin);
}

async function crawl(...flags) {
  const { code, stdout, stderr } = await start(['--json', ...flags]).ended;
  if (!stdout) throw new Error(stderr);
  return { code, ...JSON.parse(stdout) };
}

test('the example is one file of under 100 lines, and one line in the registry', () => {
  const [connector, registry] = blocks.map(({ code }) => code.trimEnd().split('\n').length);
  expect(blocks).toHaveLength(2);
  expect(connector).toBeLessThan(100);
  expect(registry).toBe(1);
});

test('its options and the shared flags are in the help, and are checked', async () => {
  const help = (await start(['--help']).ended).stdout.replace(/\s+/g, ' ');
  expect(help).toContain("--host <url> Nightshift's address (env: NIGHTSHIFT_HOST)");
  expect(help).toContain('--fail-on-impact');
  expect(help).toContain('A pattern is FOLDER or FOLDER.JOB, with * for any text.');
  expect(await start(['--host', 'jobs']).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("argument 'jobs' is invalid. Expected a URL such as"),
  });
});

test('a dry run reports, and changes nothing', async () => {
  expect(await crawl('--dry-run')).toMatchObject({ code: 0, dryRun: true, created: 6 });
  expect(await server.resource(uriOf(1), 'name')).toBeNull();
});

test('a crawl outlasts 429 and 5xx, and links jobs to their tables', async () => {
  interceptors = [reply(429), reply(503), pass, reply(500)];
  expect(await crawl()).toMatchObject({ code: 0, created: 6, source: { name: SOURCE } });
  expect(pagesAsked).toEqual([1, 1, 1, 2, 2]);
  expect(await server.uris(`${TABLES}.orders`, 'downstream')).toEqual([
    ...[1, 2, 3].map(uriOf),
    ...['ideas', 'refunds', 'revenue'].map((name) => `${TABLES}.${name}`),
  ]);
});

test('filters choose what is read', async () => {
  const filters = ['--include', 'sales', '--exclude', '*.ref*'];
  expect(await crawl(...filters, '--dry-run', '--force')).toMatchObject({
    unchanged: 2,
    removed: 4,
  });
});

test('the gate fails a crawl that would remove a table that a dashboard reads', async () => {
  const reads = { upstream: [`${TABLES}.ideas`] };
  await server.upload('bi', [observe('bi.plans', 'looker_dashboard', {}, reads)]);
  const gate = ['--dry-run', '--fail-on-impact', '--exclude'];
  expect(await crawl(...gate, 'Drafts')).toMatchObject({ code: 1, gate: { passed: false } });
  expect(await crawl(...gate, 'Sales.Refunds')).toMatchObject({ code: 0, gate: { passed: true } });
});

test('a slow crawl shows progress, and an interrupted one aborts its run', async () => {
  interceptors = [() => new Promise(() => {})];
  const { child, output, ended } = start([]);
  await eventually(() => expect(output.stderr).toMatch(/^Sent 0 records \(\d+ s\)$/m));
  child.kill('SIGINT');
  await ended;
  expect(child.signalCode).toBe('SIGINT');
  expect(await lastRun()).toMatchObject({ status: 'FAILED' });
});

test('a refusal is reported and stored without the secret', async () => {
  const { code, stderr } = await start([], { NIGHTSHIFT_TOKEN: 'an-expired-one' }).ended;
  const message = 'answered /api/jobs with HTTP 401: Bad Bearer ***';
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(message) });
  expect((await lastRun()).error).toContain(message);
});

test.each([
  ['<html>', 'with something other than JSON'],
  ['{"jobs": [{"id": 4}]}', 'with unexpected JSON. At jobs.0.id'],
])('a second page of %s retires nothing', async (body, message) => {
  interceptors = [pass, reply(200, body)];
  expect(await start([]).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
  expect(await server.resource(uriOf(3), 'name')).toEqual({ name: 'Ideas' });
});

async function lastRun() {
  const query =
    'query ($source: String) { runs(source: $source, first: 1) { nodes { status error } } }';
  return (await server.query(query, { source: SOURCE })).runs.nodes[0];
}
