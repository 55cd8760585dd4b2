import { Database, type Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { fingerprinter } from '../records/fingerprint';
import type { StoredRules } from '../records/UploadRules';
import { BatchQueue } from './BatchQueue';
import { checkInThread } from './checkInThread';
import { joinLines, type Lines } from './groupRecords';
import { type PackedBatch, packPlaces } from './packBatch';
import { type OpenRun, readOpenRun, requireBatches } from './runState';
import { stageBatch } from './stageBatch';

interface PackedLines {
  /** It counts the records and says where they stood, and holds nothing else. */
  batch: PackedBatch;
  fingerprints: string;
  bytes: Buffer;
}

/**
 * Most of a nightly upload is last night's, byte for byte. So its lines are staged unread, one join
 * finds those whose fingerprint a stored claim has, and only the rest are checked. The text stays at
 * hand until the run lands, since another run may replace such a claim meanwhile.
 */
export class UnreadLines {
  private readonly fingerprintOf: (json: string) => string;
  private readonly batchIds: string[] = [];
  private lines = 0;
  private recognizedAt?: number;

  private constructor(
    private readonly run: OpenRun,
    private readonly rules: StoredRules,
  ) {
    this.fingerprintOf = fingerprinter(run.sourceId, rules);
  }

  /** Undefined if the source has no fingerprints, as in its first upload. */
  static async ifAnyAreKnown(
    db: Transaction,
    run: OpenRun,
    rules: StoredRules,
  ): Promise<UnreadLines | undefined> {
    const known = await db.query(sql`
      SELECT FROM scope, LATERAL (
        SELECT FROM observation WHERE scope_id = scope.id AND fingerprint IS NOT NULL LIMIT 1) AS it
      WHERE source_id = ${run.sourceId} AND origin = 'declared' LIMIT 1`);
    return known.length > 0 ? new UnreadLines(run, rules) : undefined;
  }

  pack(lines: Lines): PackedLines {
    return {
      batch: packPlaces(lines.heads),
      fingerprints: `{${lines.texts.map(this.fingerprintOf)}}`,
      // As bytes, since a broken line may hold NUL.
      bytes: Buffer.from(joinLines(lines)),
    };
  }

  async stage(db: Transaction, { batch, fingerprints, bytes }: PackedLines): Promise<void> {
    const id = await stageBatch(db, this.run, batch);
    await db.execute(sql`
      UPDATE staged_batch SET lines = ${bytes}, line_fingerprints = ${fingerprints},
        line_positions = ARRAY(SELECT generate_series(0, ${batch.records - 1}::int))
      WHERE id = ${id} AND run_id = ${this.run.id}`);
    this.batchIds.push(id);
    this.lines += batch.records;
  }

  /** Finds the claim of each unread line, and checks and stages those that have none. */
  async recognize(db: Transaction): Promise<void> {
    const [{ number }] = await db.query<{ number: number }>(sql`SELECT number FROM revision`);
    if (number === this.recognizedAt) return;
    this.recognizedAt = number;
    const { run, rules } = this;
    const dueIds = await (db instanceof Database
      ? db.transaction((tx) => this.match(tx))
      : this.match(db));
    await BatchQueue.run(async (queue) => {
      for (const id of dueIds) {
        const [due] = await db.query<{ lines: Buffer; positions: number[]; first: number }>(sql`
          SELECT lines, due_positions AS positions, first_position AS first
          FROM staged_batch WHERE id = ${id} AND run_id = ${run.id}`);
        // The run has ended or Postgres has crashed, which landing reports.
        if (!due) return;
        const { lines, positions, first } = due;
        const checking = checkInThread({
          sourceId: run.sourceId,
          rules,
          lines: lines.toString(),
          positions,
        });
        await queue.add(checking, (packed) => stageBatch(db, run, packed, first));
      }
    });
  }

  /** Returns the batches in which some lines are due to be checked. */
  private async match(tx: Transaction): Promise<string[]> {
    await requireBatches(tx, await readOpenRun(tx, this.run.id));
    await tx.execute(sql`SET LOCAL work_mem = '128MB'; SET LOCAL jit = off`);
    const known = sql`FILTER (WHERE resource_id IS NOT NULL)`;
    // The series tells the planner the length of a batch.
    const rows = await tx.query<{ id: string }>(sql`
      WITH matched AS (
        SELECT staged_batch.id, array_agg(position) ${known} AS positions,
               array_agg(fingerprint) ${known} AS fingerprints,
               array_agg(resource_id) ${known} AS resource_ids, array_agg(scope_id) ${known} AS scope_ids,
               array_agg(position) FILTER (WHERE resource_id IS NULL) AS due
        FROM staged_batch
        CROSS JOIN ROWS FROM (
          unnest(line_positions), unnest(line_fingerprints),
          generate_series(1, ${Math.floor(this.lines / this.batchIds.length)}::int)
        ) AS line (position, fingerprint)
        LEFT JOIN observation USING (fingerprint)
        WHERE staged_batch.id = ANY(${this.batchIds}) AND position IS NOT NULL
        GROUP BY staged_batch.id
      ), updated AS (
        UPDATE staged_batch
        SET (line_positions, line_fingerprints, line_resource_ids, line_scope_ids, due_positions)
          = (matched.positions, matched.fingerprints, resource_ids, matched.scope_ids, due)
        FROM matched WHERE staged_batch.id = matched.id
      )
      SELECT id FROM matched WHERE due IS NOT NULL ORDER BY id`);
    return rows.map(({ id }) => id);
  }
}
