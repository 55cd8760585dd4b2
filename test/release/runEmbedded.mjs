// Runs SQL in a stopped server's data directory, and prints the last statement's rows. It is a
// program of its own because PGlite does not load inside Jest.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import process from 'node:process';

const [release, dataDir, ...statements] = process.argv.slice(2);
const require = createRequire(join(release, 'package.json'));
const { PGlite } = require('@electric-sql/pglite');
const { pg_trgm } = require('@electric-sql/pglite/contrib/pg_trgm');

const db = await PGlite.create(join(dataDir, 'postgres'), { extensions: { pg_trgm } });
const results = await db.exec(statements.join(';'));
await db.close();
process.stdout.write(JSON.stringify(results.at(-1).rows));
