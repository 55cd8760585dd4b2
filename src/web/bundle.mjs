// Builds dist/web, so that the package serves its pages with no other request or dependency.
import { cpSync } from 'node:fs';
import { basename } from 'node:path';
import { buildSync } from 'esbuild';

const READY_MADE = [
  'graphiql/graphiql.min.js',
  'graphiql/graphiql.min.css',
  'react/umd/react.production.min.js',
  'react-dom/umd/react-dom.production.min.js',
];

buildSync({
  entryPoints: { explorer: 'src/web/main.tsx' },
  outdir: 'dist/web/assets',
  bundle: true,
  minify: true,
  loader: { '.svg': 'dataurl', '.woff2': 'file' },
});

cpSync('src/web/public', 'dist/web', { recursive: true });
for (const file of READY_MADE) cpSync(`node_modules/${file}`, `dist/web/assets/${basename(file)}`);
cpSync('node_modules/@fontsource-variable/inter/LICENSE', 'dist/web/assets/inter-license.txt');
