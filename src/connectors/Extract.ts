import type { Problem, UploadRecord } from '../model/records';
import type { SourceSettings } from '../model/sourceSettings';

/** What a connector read from its system, to be sent as one run. */
export interface Extract {
  /** The source's name, unless the user gives another. */
  source: string;
  /** To create the source with. */
  settings: SourceSettings;
  /** If reading these throws, the run is abandoned and nothing changes. */
  records: Iterable<UploadRecord> | AsyncIterable<UploadRecord>;
  /** Asked once the records are exhausted, since only then is it known what could be read. */
  outcome(): ExtractOutcome;
}

export interface ExtractOutcome {
  /** The scopes that were read whole: what they held and did not send again is retired. */
  completeScopes: string[];
  /** Stored in the run's report. */
  warnings: Warning[];
}

export type Warning = Pick<Problem, 'code' | 'message' | 'file' | 'line' | 'uri'>;
