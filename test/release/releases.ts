import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { spawnHeadwater } from '../support/headwater';
import { scratchFolder } from '../support/scratch';
import { createServerDatabase, SERVER_URL } from '../support/TestDatabase';
import type { TestServer } from '../support/TestServer';

/** The commit of each release, one a line. */
export const RELEASES = [
  'a5197ee', // 0.1.0
];

/** The folder of today's build. A release's build has the same layout. */
export const TODAY = join(__dirname, '../..');

/** `HEADWATER_RELEASE_<commit>` names a folder where that release is built already. */
export function folderOf(commit: string): string {
  const given = process.env[`HEADWATER_RELEASE_${commit}`];
  return given || join(process.env.HEADWATER_TEST_SCRATCH, `release-${commit}`);
}

/** Builds a release from git history, with the dependencies in its own lock file. */
export function buildRelease(commit: string) {
  if (process.env[`HEADWATER_RELEASE_${commit}`]) return;
  if (spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: TODAY }).status !== 0) {
    throw new Error(
      `The release ${commit} is not in this repository's history. These tests need a full ` +
        'clone: in a shallow one, run "git fetch --unshallow".',
    );
  }
  const [folder, archive] = [folderOf(commit), join(scratchFolder(), 'release.tar')];
  mkdirSync(folder);
  execFileSync('git', ['archive', '--output', archive, commit], { cwd: TODAY });
  execFileSync('tar', ['-xf', archive], { cwd: folder });
  const install = ['ci', '--prefer-offline', '--no-audit', '--no-fund'];
  execFileSync('npm', install, { cwd: folder, stdio: 'pipe' });
}

export const binOf = (build: string) => join(build, 'dist/cli/main.js');

/** Runs one build's command line, against a server if one is given. */
export function runCommand(build: string, args: string[], server?: TestServer, env = {}) {
  const client = server && { HEADWATER_URL: server.url, HEADWATER_TOKEN: server.token ?? '' };
  const { child, ended } = spawnHeadwater(args, { ...client, ...env }, binOf(build));
  child.stdin.end();
  return ended;
}

export const createPostgresDatabase = () => createServerDatabase(SERVER_URL);
