import { Database, type Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { fingerprinter } from '../records/fingerprint';
import type { StoredRules } from '../records/UploadRules';
import { BatchQueue } from './BatchQueue';
import { insertPlaces } from './batchStatements';
import { checkInThread } from './checkInThread';
import { joinLines, type Lines } from './groupRecords';
import { findStretches, type Stretch } from './packBatch';
import { type OpenRun, readOpenRun, requireBatches, runHasEnded } from './runState';
import { stageBatch } from './stageBatch';

interface PackedLines {
  length: number;
  /** The characters of the longest line. */
  longest: number;
  text: string;
  fingerprints: string;
  stretches: Stretch[];
}

/** The lines that are due in several batches are checked as one, up to these numbers. */
const CHECKED_TOGETHER = { lines: 1_000, batches: 20, characters: 4_000_000 };

/**
 * Most of a nightly upload is last night's, byte for byte. So its lines are staged unread, one join
 * finds those whose fingerprint a stored claim has, and only the rest are checked. The text stays at
 * hand until the run lands, since another run may replace such a claim meanwhile.
 */
export class UnreadLines {
  private readonly fingerprintOf: (json: string) => string;
  /** For the id of each staged batch, the characters of its longest line. */
  private readonly batches = new Map<string, number>();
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
    const fingerprints = `{${lines.texts.map(this.fingerprintOf)}}`;
    const stretches = findStretches(lines.heads);
    const longest = Math.max(...lines.texts.map((it) => it.length));
    return { length: lines.texts.length, longest, text: joinLines(lines), fingerprints, stretches };
  }

  async stage(
    db: Transaction,
    { length, longest, text, fingerprints, stretches }: PackedLines,
  ): Promise<void> {
    const place = sql`SELECT * FROM counted`;
    const [staged] = await db.query<{ id: string }>(sql`
      WITH counted AS (
        UPDATE run SET batches = batches + 1, received = received + ${length}
        WHERE id = ${this.run.id} AND status = 'RUNNING'
        RETURNING id, received + checks - ${length}
      ), placed AS (${insertPlaces(place, stretches)})
      INSERT INTO staged_batch (run_id, first_position, lines, line_fingerprints, line_positions)
      SELECT *, ${text}, ${fingerprints},
             ARRAY(SELECT generate_series(0, ${length - 1}::int))
      FROM counted RETURNING id`);
    if (!staged) throw runHasEnded(this.run.id);
    this.batches.set(staged.id, longest);
    this.lines += length;
  }

  /** Finds the claim of each unread line, and checks and stages those that have none. */
  async recognize(db: Transaction): Promise<void> {
    const [{ number }] = await db.query<{ number: number }>(sql`SELECT number FROM revision`);
    if (number === this.recognizedAt) return;
    this.recognizedAt = number;
    const { run, rules } = this;
    const due = await (db instanceof Database
      ? db.transaction((tx) => this.match(tx))
      : this.match(db));
    await BatchQueue.run(async (queue) => {
      for (const ids of groupDue(due, this.batches)) {
        const [{ lines, positions }] = await db.query<{
          lines: string | null;
          positions: number[];
        }>(sql`
          SELECT string_agg(text, E'\\n') AS lines, json_agg(first_position + number - 1) AS positions
          FROM staged_batch, LATERAL (
            SELECT * FROM string_to_table(lines, E'\\n') WITH ORDINALITY AS line (text, number)
            WHERE number - 1 IN (SELECT unnest(due_positions)) OFFSET 0) AS line
          WHERE id = ANY(${ids}) AND run_id = ${run.id}`);
        // The run has ended or Postgres has crashed, which landing reports.
        if (lines === null) return;
        const checking = checkInThread({ sourceId: run.sourceId, rules, lines, positions });
        await queue.add(checking, (packed) => stageBatch(db, run, packed, { wasUnread: true }));
      }
    });
  }

  /** Returns the batches in which some lines are due to be checked. */
  private async match(tx: Transaction): Promise<Due[]> {
    await requireBatches(tx, await readOpenRun(tx, this.run.id));
    await tx.execute(sql`SET LOCAL work_mem = '128MB'; SET LOCAL jit = off`);
    const known = sql`FILTER (WHERE resource_id IS NOT NULL)`;
    // The series tells the planner the length of a batch.
    return tx.query(sql`
      WITH matched AS (
        SELECT staged_batch.id, array_agg(position) ${known} AS positions,
               array_agg(fingerprint) ${known} AS fingerprints,
               array_agg(resource_id) ${known} AS resource_ids, array_agg(scope_id) ${known} AS scope_ids,
               array_agg(position) FILTER (WHERE resource_id IS NULL) AS due
        FROM staged_batch
        CROSS JOIN ROWS FROM (
          unnest(line_positions), unnest(line_fingerprints),
          generate_series(1, ${Math.floor(this.lines / this.batches.size)}::int)
        ) AS line (position, fingerprint)
        LEFT JOIN observation USING (fingerprint)
        WHERE staged_batch.id = ANY(${[...this.batches.keys()]}) AND position IS NOT NULL
        GROUP BY staged_batch.id
      ), updated AS (
        UPDATE staged_batch
        SET (line_positions, line_fingerprints, line_resource_ids, line_scope_ids, due_positions)
          = (matched.positions, matched.fingerprints, resource_ids, matched.scope_ids, due)
        FROM matched WHERE staged_batch.id = matched.id
      )
      SELECT id, cardinality(due) AS lines FROM matched WHERE due IS NOT NULL ORDER BY id`);
  }
}

interface Due {
  id: string;
  lines: number;
}

function* groupDue(batches: Due[], longestLines: Map<string, number>): Generator<string[]> {
  const most = CHECKED_TOGETHER;
  let ids: string[] = [];
  let [lines, characters] = [0, 0];
  for (const batch of batches) {
    ids.push(batch.id);
    lines += batch.lines;
    characters += batch.lines * longestLines.get(batch.id)!;
    if (lines < most.lines && ids.length < most.batches && characters < most.characters) continue;
    yield ids;
    [ids, lines, characters] = [[], 0, 0];
  }
  if (ids.length > 0) yield ids;
}
