import makeScratch from '../support/globalSetup';
import removeScratch from '../support/globalTeardown';
import { SERVER_URL } from '../support/TestDatabase';
import { buildRelease, RELEASES } from './releases';

/** Builds each release once, for all of the test files. */
export default function globalSetup() {
  if (!SERVER_URL) throw new Error('These tests need a Postgres server in TEST_DATABASE_URL.');
  makeScratch();
  try {
    for (const commit of RELEASES) buildRelease(commit);
  } catch (error) {
    removeScratch();
    throw error;
  }
}
