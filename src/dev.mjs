// What `npm run dev` runs again whenever a source changes: a build, then the demo.
import process from 'node:process';
import './build.mjs';

process.argv.splice(2, 0, 'serve', '--demo');
await import('../dist/cli/main.js');
