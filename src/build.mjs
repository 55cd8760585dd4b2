// Brings dist/ up to date. Each step runs only if its inputs have changed, so the tests can call
// this every time, and never run against a stale build.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import process from 'node:process';

const RECORD = 'dist/built.json';

const STEPS = [
  { run: generatePrisma, inputs: /^prisma\/schema\.prisma$/, output: 'src/db/generated' },
  { run: bundleExplorer, inputs: /^src\/(web|client)\//, output: 'dist/web' },
  { run: compile, inputs: /^(src\/(?!web\/).*\.ts|tsconfig\.json)$/, output: 'dist/cli' },
];

const built = fs.existsSync(RECORD) ? JSON.parse(fs.readFileSync(RECORD, 'utf8')) : {};
for (const { run, inputs, output } of STEPS) {
  const digest = digestOf(inputs);
  if (built[run.name] === digest && fs.existsSync(output)) continue;
  // Forgotten first, so that a step which fails halfway is run again whatever its inputs are then.
  record(run.name, undefined);
  await run();
  record(run.name, digest);
}

function generatePrisma() {
  // Pointing Prisma at a dummy schema engine spares it a download that it does not need.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: 'package.json' };
  runTool('prisma/build/index.js', ['generate', '--no-hints'], env);
}

/** The package serves its pages with no other request or dependency. */
async function bundleExplorer() {
  const { build } = await import('esbuild');
  await build({
    entryPoints: { explorer: 'src/web/main.tsx' },
    outdir: 'dist/web/assets',
    bundle: true,
    minify: true,
    loader: { '.svg': 'dataurl', '.woff2': 'file' },
  });
  fs.cpSync('src/web/public', 'dist/web', { recursive: true });
  const copy = (file, name = basename(file)) =>
    fs.cpSync(`node_modules/${file}`, `dist/web/assets/${name}`);
  copy('graphiql/graphiql.min.js');
  copy('graphiql/graphiql.min.css');
  copy('react/umd/react.production.min.js');
  copy('react-dom/umd/react-dom.production.min.js');
  copy('@fontsource-variable/inter/LICENSE', 'inter-license.txt');
}

/** The compiler leaves the output of a deleted source behind, and trusts its own record of the rest. */
function compile() {
  if (!fs.existsSync('dist/cli')) fs.rmSync('dist/build.tsbuildinfo', { force: true });
  runTool('typescript/bin/tsc', ['--noCheck']);
  for (const file of filesIn('dist').filter((it) => /^dist\/(?!web\/).*\.js$/.test(it))) {
    if (!fs.existsSync(file.replace(/^dist(.*)js$/, 'src$1ts'))) fs.rmSync(file);
  }
}

function runTool(script, args, env = process.env) {
  execFileSync(process.execPath, [`node_modules/${script}`, ...args], { env, stdio: 'inherit' });
}

/** The dependencies and this script are inputs of every step. */
function digestOf(inputs) {
  const files = [...filesIn('src'), ...filesIn('prisma'), 'tsconfig.json'];
  const hash = createHash('sha256');
  for (const file of ['package.json', 'src/build.mjs', ...files.filter((it) => inputs.test(it))]) {
    hash.update(`${file}\0`).update(fs.readFileSync(file));
  }
  return hash.digest('hex');
}

function filesIn(folder) {
  const paths = fs.readdirSync(folder, { recursive: true }).map((it) => join(folder, it));
  return paths.filter((it) => fs.statSync(it).isFile()).sort();
}

function record(step, digest) {
  built[step] = digest;
  fs.mkdirSync('dist', { recursive: true });
  fs.writeFileSync(RECORD, JSON.stringify(built));
}
