import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The headless shell comes first, since the others spend seconds on a window for each test. */
export function findChromium() {
  const names = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
  const candidates = names.flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM_PATH || candidates.find(existsSync);
  if (!found) throw new Error('Put Chromium on the PATH, or set CHROMIUM_PATH to its program.');
  return found;
}
