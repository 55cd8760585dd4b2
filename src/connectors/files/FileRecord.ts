import type { IncomingRecord } from '../../model/records';

/** A record as a file holds it. One from a JSON array has no line. */
export interface FileRecord extends IncomingRecord {
  /** Its line of JSON Lines as it was written, even if that is not JSON. */
  text?: string;
}
