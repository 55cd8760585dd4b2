import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { table } from '../support/observe';
import { scratchFile, scratchFolder } from '../support/scratch';
import { TestServer } from '../support/TestServer';

const ROOT = join(__dirname, '../..');
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

function pack() {
  const folder = scratchFolder();
  return join(
    folder,
    run(ROOT, 'npm', 'pack', '--pack-destination', folder).trim().split('\n').at(-1),
  );
}

test.each([
  ['npm pack', pack],
  ['a git URL', () => `git+file://${ROOT}#${run(ROOT, 'git', 'rev-parse', 'HEAD').trim()}`],
])(
  'installed from %s, it serves, takes an upload and keeps it over a restart',
  async (_, specifier) => {
    const home = scratchFolder({ 'package.json': '{}' });
    run(home, 'npm', 'install', specifier());
    const bin = join(home, 'node_modules/.bin/headwater');
    const database = { flags: ['--data-dir', join(home, 'data')], drop: async () => {} };
    const server = await new TestServer({ bin, database }).start();
    try {
      const view = {
        uri: 'db.s.v',
        properties: { type: 'table', name: 'v', raw_code: 'select a from t' },
      };
      const file = scratchFile('two.json', JSON.stringify([table('db.s.t'), view]));
      expect(run(home, bin, 'upload', file, '--source', 's', '--url', server.url)).toContain(
        '2 created',
      );
      await server.kill();
      await server.start();
      expect(await server.uris('db.s.v', 'upstream')).toEqual(['db.s.t']);
      for (const page of ['/', '/graphql']) {
        const response = await server.fetch(page, { headers: { accept: 'text/html' } });
        expect([response.status, await response.text()]).toEqual([
          200,
          expect.stringContaining('<script'),
        ]);
      }
    } finally {
      await server.stop();
    }
  },
  900_000,
);
