import type { Writable } from 'node:stream';

export interface Restored {
  /** When the backup was made. */
  createdAt: string;
  rows: number;
  /** Tables in the backup that are not Headwater's, and only shared its schema. */
  skippedTables: string[];
}

/** A running server offers these, and so does a database by itself. */
export interface Backups {
  /** `open` is called once there is something to write. */
  write(open: () => Writable): Promise<void>;
  restore(path: string, force: boolean): Promise<Restored>;
}
