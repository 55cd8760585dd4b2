import { Mutex } from 'async-mutex';
import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Ingest } from '../Ingest';
import { landRun } from '../runs/landRun';
import type { Fold, JobEvent } from './Fold';
import { JobUpdate } from './JobUpdate';
import { openEventRun } from './openEventRun';

/** Bounds how long a drain holds the write lock. */
const EVENTS_PER_RUN = 1_000;

class NothingPending extends Error {}

/** Applies pending events, whichever server stored them. */
export class EventDrain {
  private readonly turns = new Mutex();
  private waiting?: Promise<void>;

  constructor(
    private readonly ingest: Ingest,
    private readonly fold: Fold,
  ) {}

  /** Resolves once the events stored so far are in the graph. Calls that wait share one turn. */
  drain(): Promise<void> {
    this.waiting ??= this.turns.runExclusive(() => {
      this.waiting = undefined;
      return this.applyAll();
    });
    return this.waiting;
  }

  /** Resolves once no turn is under way. */
  idle(): Promise<void> {
    return this.turns.waitForUnlock();
  }

  /** A source whose run fails does not hold up the others. */
  private async applyAll(): Promise<void> {
    const sources = await this.ingest.db.query<{ name: string; events: number }>(sql`
      SELECT name, count(*)::int AS events
      FROM pending_event JOIN source ON source.id = source_id GROUP BY name`);
    const failures: unknown[] = [];
    for (const { name, events } of sources) {
      try {
        for (let done = 0; done < events; done += EVENTS_PER_RUN) await this.applySome(name);
      } catch (error) {
        if (!(error instanceof NothingPending)) failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  /** No guard against a large removal: a job's producer could not answer it. */
  private async applySome(source: string): Promise<void> {
    const { ingest } = this;
    const update = new JobUpdate(this.fold);
    const runId = await openEventRun(ingest, source);
    try {
      await landRun(ingest, runId, {
        async prepare(tx, run) {
          const events = await takePending(tx, run.sourceId);
          if (events.length === 0) throw new NothingPending();
          for (const event of events) update.add(event);
          return update.stage(tx, run);
        },
        landed: (tx, run) => update.save(tx, run),
      });
    } catch (error) {
      // Another server was first, which is no failure to report.
      if (error instanceof NothingPending)
        await ingest.db.prisma.run.delete({ where: { id: runId } });
      throw error;
    }
  }
}

function takePending(tx: Transaction, sourceId: number): Promise<JobEvent[]> {
  return tx.query(sql`
    DELETE FROM pending_event
    WHERE id IN (
      SELECT id FROM pending_event WHERE source_id = ${sourceId} ORDER BY id LIMIT ${EVENTS_PER_RUN})
    RETURNING scope, history, warnings`);
}
