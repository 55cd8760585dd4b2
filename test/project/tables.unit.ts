import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFile } from '../support/scratch';

/** Add a migration here when it is released. Users' databases have run it, so it can never change. */
const RELEASED = {
  '0001_graph': 'a91452adcb10f305',
  '0002_openlineage': '60217507c0fc5256',
  '0003_access': '9c0af4a0c3924c82',
  '0004_inference': 'e9414acf28a6fc27',
  '0005_upload_tickets': '0c64d6589c2aa9c2',
  '0006_places_and_failures': 'c9da6c2a3ec2232b',
  '0007_open_edges_and_attempts': '801596f63ec748fb',
  '0008_run_places': 'c92d8dec2a24315a',
  '0009_edge_details': '08a5308a6dddbede',
  '0010_checks': '4412d435f3cdbb8c',
  '0011_kinds': '76d170d2663a16ef',
  '0012_source_memory': 'ecb8a990e11ffc55',
  '0013_edits': '2d82e1fd838d4e9f',
  '0014_bulk_writes': 'ae7e6762afb6589f',
};

test.each(Object.entries(RELEASED))('the released migration %s is unchanged', (name, checksum) => {
  const script = readFileSync(join(__dirname, '../../prisma/migrations', name, 'migration.sql'));
  expect(hash('sha256', script).slice(0, 16)).toBe(checksum);
});

test('schema.prisma and the migrations make the same tables, and a difference would show', () => {
  const schema = join(__dirname, '../../prisma/schema.prisma');
  const edited = readFileSync(schema, 'utf8').replace('@@index([toId, closedRevision])', '');
  const program = [
    join(__dirname, 'describeTables.mjs'),
    schema,
    scratchFile('edited.prisma', edited),
  ];
  const [migrated, modelled, different] = JSON.parse(
    execFileSync(process.execPath, program, { encoding: 'utf8' }),
  );
  // As the top of schema.prisma says, the relations of the large tables have no foreign keys.
  const unenforced = /^(resource|resource_column|tombstone|observation|edge|usage)_\w+_fkey /;
  // Nor can it describe an index on an expression.
  const described = migrated.filter((line) => !line.startsWith('CREATE INDEX resource_tags_idx '));
  expect(modelled.filter((line) => !unenforced.test(line))).toEqual(described);
  expect(described.filter((line) => !different.includes(line))).toEqual([
    'CREATE INDEX edge_to_id_closed_revision_idx ON public.edge USING btree (to_id, closed_revision)',
  ]);
});
