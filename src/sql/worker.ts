import { analyzeScript, type Script } from './analyzeScript';
import { loadParser } from './expressions/polyglot';
import type { SqlStatement } from './types';

export interface Task {
  script: Script;
  /** Shared with the pool: the position of the statement at hand, or -1 before the first. */
  progress: Int32Array;
}

const parserLoaded = loadParser();

export default async function analyze({ script, progress }: Task): Promise<SqlStatement[]> {
  await parserLoaded;
  Atomics.store(progress, 0, 0);
  try {
    return analyzeScript(script, (position) => Atomics.store(progress, 0, position));
  } catch {
    // A crash can leave the parser's memory corrupt. This ends only the thread, which the pool replaces.
    process.exit(1);
  }
}
