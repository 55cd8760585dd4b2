import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Builds what has changed, and makes one scratch folder for the whole test run. */
export default function globalSetup() {
  const root = join(__dirname, '../..');
  execFileSync(process.execPath, ['src/build.mjs'], { cwd: root, stdio: 'inherit' });
  process.env.HEADWATER_TEST_SCRATCH = mkdtempSync(join(tmpdir(), 'headwater-test-'));
}
