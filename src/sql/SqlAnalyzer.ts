import { UserError } from '../model/errors';
import type { SqlRequest, SqlStatement } from './types';

export interface SqlAnalyzerOptions {
  /** The most worker threads to run at once. */
  workers?: number;
}

export class SqlAnalyzer {
  constructor(readonly options: SqlAnalyzerOptions = {}) {}

  async analyze(request: SqlRequest): Promise<SqlStatement[]> {
    throw new UserError(`SQL in ${request.dialect} cannot be analysed yet.`, 'UNAVAILABLE');
  }

  async close(): Promise<void> {}
}
