import { join } from 'node:path';
import { scratchFile } from '../../support/scratch';

/** Settings that alter a server before it starts. In the script, `built('x')` is dist/x.js. */
export function preload(script: string) {
  const dist = JSON.stringify(join(__dirname, '../../../dist/'));
  const file = scratchFile(
    'preload.js',
    `const built = (path) => require(${dist} + path);
     if (require('node:worker_threads').isMainThread) { ${script} }`,
  );
  return { NODE_OPTIONS: `--require ${JSON.stringify(file)}` };
}
