// Prints the tables that prisma/migrations make, then those that each Prisma schema named on the
// command line stands for. It is a program of its own because Jest cannot load these two engines.
import { readdirSync, readFileSync } from 'node:fs';
import { argv, stdout } from 'node:process';
import { URL } from 'node:url';
import { PGlite } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import * as engine from '@prisma/schema-engine-wasm/schema_engine_bg';

const CATALOG = `
  SELECT concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod),
                   CASE WHEN attnotnull THEN 'NOT NULL' END, pg_get_expr(adbin, adrelid)) AS line
  FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
  LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
  WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
  UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
  UNION ALL SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f'
  UNION ALL SELECT enumtypid::regtype || ' ' || string_agg(enumlabel, ' ' ORDER BY enumsortorder)
            FROM pg_enum GROUP BY enumtypid
  ORDER BY 1`;

const db = await PGlite.create({ extensions: { pg_trgm } });
const folder = new URL('../../prisma/migrations/', import.meta.url);
const migrations = readdirSync(folder)
  .filter((name) => /^\d/.test(name))
  .map((name) => readFileSync(new URL(`${name}/migration.sql`, folder), 'utf8'));
await startEngine();

const descriptions = [await describe(migrations.join('\n'))];
for (const path of argv.slice(2)) descriptions.push(await describe(await sqlOf(path)));
stdout.write(JSON.stringify(descriptions));
await db.close();

async function describe(script) {
  await db.exec(`BEGIN; CREATE EXTENSION pg_trgm; ${script}`);
  const { rows } = await db.query(CATALOG);
  await db.exec('ROLLBACK');
  return rows.map(({ line }) => line);
}

async function startEngine() {
  const wasm = new URL('schema_engine_bg.wasm', import.meta.resolve('@prisma/schema-engine-wasm'));
  const imports = { './schema_engine_bg.js': engine };
  const { instance } = await globalThis.WebAssembly.instantiate(readFileSync(wasm), imports);
  engine.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();
}

/** A difference from nothing needs no database, so the engine's connection answers with no rows. */
async function sqlOf(path) {
  const ok = (value) => ({ ok: true, value });
  const connection = {
    provider: 'postgres',
    adapterName: 'none',
    queryRaw: async () => ok({ columnNames: [], columnTypes: [], rows: [] }),
    executeRaw: async () => ok(0),
    executeScript: async () => ok(),
    startTransaction: async () => ok(),
    dispose: async () => ok(),
  };
  const connect = async () => ok(connection);
  const adapter = { ...connection, connect, connectToShadowDb: connect };
  const content = readFileSync(path, 'utf8');
  const prisma = await engine.SchemaEngine.new(
    { datamodels: [[path, content]] },
    () => {},
    adapter,
  );
  const diff = await prisma.diff({
    from: { tag: 'empty' },
    to: { tag: 'schemaDatamodel', files: [{ path, content }] },
    script: true,
    exitCode: null,
    filters: { externalTables: [], externalEnums: [] },
  });
  return diff.stdout;
}
