import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A new folder that is removed after the test run, holding these files. */
export function scratchFolder(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(process.env.HEADWATER_TEST_SCRATCH, 'it-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function scratchFile(name: string, content: string | Buffer) {
  return join(scratchFolder({ [name]: content }), name);
}
