import { Mutex } from 'async-mutex';
import type { Database } from '../db/Database';
import { Deadline } from '../db/Deadline';
import { CLOSED, type Revision, type Snapshot } from '../db/Snapshot';
import type { Problem } from '../model/records';
import type { Budget } from './Budget';
import type { KeptImpacts } from './impact/KeptImpacts';
import type { MemoryIndex } from './memory/MemoryIndex';
import type { Structure } from './memory/Structure';
import type { Words } from './memory/Words';
import type { Replica } from './Replica';

/** What the requests of one server share. */
export interface GraphStore {
  /** The primary. Runs, sources and keys are always read here. */
  db: Database;
  replica?: Replica;
  /** The adjacency index and the word index, unless they are off. */
  index?: MemoryIndex<Structure>;
  words?: MemoryIndex<Words>;
  impacts: KeptImpacts;
  /** How long one request may read for. */
  timeoutSeconds: number;
}

export type Warning = Pick<Problem, 'code' | 'message'>;

export const ANALYSES_PENDING: Warning = {
  code: 'LINEAGE_PENDING',
  message:
    'Some uploaded SQL is still being analysed, so lineage and columns inferred from it may be ' +
    'missing or out of date. Ask again shortly.',
};

const EVENTS_PENDING: Warning = {
  code: 'EVENTS_PENDING',
  message: 'Some OpenLineage events have been received but are not in the graph yet.',
};

export const ANALYSES_SET_ASIDE: Warning = {
  code: 'LINEAGE_SET_ASIDE',
  message:
    'The analysis of some uploaded SQL kept failing, so lineage and columns inferred from it may ' +
    'be missing or out of date. The warning SQL_SET_ASIDE, in its run and in the log, names it.',
};

const EVENTS_SET_ASIDE: Warning = {
  code: 'EVENTS_SET_ASIDE',
  message:
    'Some OpenLineage events kept failing and are not in the graph. The problem EVENT_SET_ASIDE, ' +
    'in a failed run of their source, names the job and says how to try them again.',
};

const MOST_WARNINGS = 100;

const WARNINGS_CUT: Warning = {
  code: 'WARNINGS_CUT',
  message: `There were more warnings than the ${MOST_WARNINGS} that an answer lists.`,
};

/**
 * The reads of one request. They all see one revision: that of the primary's snapshot. The replica
 * and the indexes in memory serve it only at exactly that revision.
 */
export class ReadSession {
  /** Statements and batches heed it by themselves. Other long work must pause through it. */
  readonly deadline: Deadline;
  readonly primary: Snapshot;
  /** What `index()` has returned, if it has. */
  indexAtHand?: Structure;
  /**
   * They are followed one at a time, since each needs scratch memory that grows with the graph. Turns
   * will not do: a filter is often read within one.
   */
  readonly relationshipTests = new Mutex();
  private readonly raised = new Map<string, Warning>();
  private readonly turns = new Mutex();
  private replica?: Promise<Snapshot | undefined>;
  private indexVersion?: Promise<Structure | undefined>;
  private wordsVersion?: Promise<Words | undefined>;
  private graphRevision?: Revision;
  private readonly stopListening: () => void;

  constructor(
    readonly store: GraphStore,
    readonly budget: Budget,
    /** The request's session before a write, if this one follows a write. */
    private readonly previous?: ReadSession,
  ) {
    this.deadline = new Deadline(store.timeoutSeconds);
    this.primary = store.db.snapshot(this.deadline, { meter: budget.meter, isReport: !!previous });
    this.stopListening = budget.onEnd((reason) => this.deadline.cancel(reason));
  }

  /** Reads the graph. If the replica drops a statement, the primary has the same rows. */
  async read<Result>(work: (snapshot: Snapshot) => Promise<Result>): Promise<Result> {
    this.graphRevision ??= await this.primary.revision();
    this.replica ??= this.store.replica?.snapshotAt(
      this.graphRevision,
      this.deadline,
      this.budget.meter,
    );
    const replica = await this.replica;
    if (!replica) return work(this.primary);
    return work(replica).catch(() => {
      replica.close();
      return work(this.primary);
    });
  }

  /** The adjacency index at this revision. Undefined while it loads, or if it is off. */
  async index(): Promise<Structure | undefined> {
    this.graphRevision ??= await this.primary.revision();
    return (this.indexAtHand = await (this.indexVersion ??= this.store.index?.at(this.primary)));
  }

  /** The same for the word index. */
  async words(): Promise<Words | undefined> {
    return (this.wordsVersion ??= this.store.words?.at(this.primary));
  }

  /**
   * For walks and other long work. They take turns, so that a request with many holds the event
   * loop, and scratch memory, no more than a request with one. A turn must not ask for another.
   */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.turns.runExclusive(async () => {
      if (this.deadline.needsPause) await this.deadline.pause();
      return work();
    });
  }

  /** Adds a warning about the question to the answer, once. */
  warn({ code, message }: Warning): void {
    if (this.raised.size < MOST_WARNINGS) this.raised.set(message, { code, message });
    else this.raised.set('', WARNINGS_CUT);
  }

  /** What the graph that was read is known to lack, and what is doubtful in the question. */
  warnings(): Warning[] {
    const { analysesPending, analysesSetAside, eventsPending, eventsSetAside } =
      this.graphRevision ?? {};
    const own = [
      ...(analysesPending ? [ANALYSES_PENDING] : []),
      ...(analysesSetAside ? [ANALYSES_SET_ASIDE] : []),
      ...(eventsPending ? [EVENTS_PENDING] : []),
      ...(eventsSetAside ? [EVENTS_SET_ASIDE] : []),
    ];
    return [...new Set([...(this.previous?.warnings() ?? []), ...own, ...this.raised.values()])];
  }

  /** Also stops what the request still has under way, as after an early error. */
  close(): void {
    this.stopListening();
    this.primary.close();
    this.deadline.cancel(CLOSED);
    void this.replica?.then((snapshot) => snapshot?.close());
  }
}
