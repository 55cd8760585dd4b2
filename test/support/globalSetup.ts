import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** One scratch folder for the whole test run. */
export default function globalSetup() {
  process.env.HEADWATER_TEST_SCRATCH = mkdtempSync(join(tmpdir(), 'headwater-test-'));
}
