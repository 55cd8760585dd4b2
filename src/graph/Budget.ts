import { getHeapStatistics } from 'node:v8';
import { UserError } from '../model/errors';
import { limits } from '../model/limits';

/** Estimates of the heap that things take, in bytes, measured on Node 20 and rounded up. */
export const BYTES = {
  /** An object of an answer, or ten of its plain fields. */
  object: 500,
  /** What looking a field up adds to that, in the promises that wait for it, by the kind of field. */
  lookUp: { scalar: 750, object: 1_000, list: 2_000, deferredScalar: 1_900 },
  /** An item of a page, or an entry in a map. */
  item: 100,
  /** A row while the Prisma client turns it into objects. */
  prismaRow: 2_000,
  /** One value from the database, apart from its text. */
  value: 32,
  /** An object or an array within JSON. */
  bracket: 64,
  /** An element of one. */
  comma: 24,
} as const;

/** An item that is only loaded takes several times less memory than one that is answered. */
const LOADED_PER_OBJECT = 5;

/** The parts of the heap that requests may hold together. Small ones go on when large ones cannot. */
const LARGE_SHARE = 0.6;
const SMALL_SHARE = 0.7;
const SMALL_REQUEST_BYTES = 2 * 2 ** 20;

/** The memory that the requests of one server share. */
export class Heap {
  readonly bytes = getHeapStatistics().heap_size_limit;
  held = 0;
}

/**
 * What one request may load and answer. Work is counted here before it is done, against the limit
 * on objects and against the server's heap, so that neither one request nor many at once can use
 * the heap up. The first refusal ends the request: every later count throws it again.
 */
export class Budget {
  /** Why the request has ended, if it has. */
  refusal?: UserError;
  private answered = 0;
  private loaded = 0;
  private held = 0;
  private kept = 0;
  private readonly listeners = new Set<(refusal: UserError) => void>();

  constructor(
    private readonly heap: Heap,
    private readonly maxObjects: number,
  ) {}

  /** How many more items may be loaded. */
  get itemsLeft(): number {
    return LOADED_PER_OBJECT * this.maxObjects - this.loaded;
  }

  /** How many more bytes the request could hold if it were alone. */
  get bytesLeft(): number {
    return Math.floor(LARGE_SHARE * this.heap.bytes) - this.held;
  }

  /** Counts objects that the answer is about to hold. */
  answer(objects: number): void {
    this.answered += objects;
    if (this.answered > this.maxObjects) this.refuse(this.tooManyObjects());
    this.hold(objects * BYTES.object);
  }

  /** Counts the items of pages and lists as they are loaded. */
  load(items: number): void {
    this.loaded += items;
    if (this.itemsLeft < 0) this.refuse(this.tooManyObjects());
    this.hold(items * BYTES.item);
  }

  /** Counts a value from the database before it is parsed. `{},` takes twenty times its length. */
  readonly meter = (text: string, isNested: boolean): void => {
    this.hold(BYTES.value + sizeOf(text) + (isNested ? sizeOfNesting(text) : 0));
  };

  /** Counts memory that the request may keep until it ends. */
  hold(bytes: number): void {
    if (this.refusal) throw this.refusal;
    if (bytes > this.bytesLeft) this.refuseAsTooLarge();
    const share = this.held + bytes > SMALL_REQUEST_BYTES ? LARGE_SHARE : SMALL_SHARE;
    if (this.heap.held + bytes > share * this.heap.bytes) this.refuse(SERVER_IS_FULL);
    this.held += bytes;
    this.heap.held += bytes;
  }

  /**
   * Keeps what is held so far counted against the heap even after the request has ended, until the
   * returned function is called. A write goes on when its client leaves, and still holds its body.
   */
  keepHeld(): () => void {
    let kept = (this.kept = this.held);
    return () => {
      this.heap.held -= kept;
      kept = 0;
    };
  }

  refuseAsTooLarge(): never {
    if (this.loaded > this.maxObjects) this.refuse(this.tooManyObjects());
    const megabytes = Math.round((LARGE_SHARE * this.heap.bytes) / 2 ** 20);
    const message =
      `The request would take more than the ${megabytes} MB of memory that this server's heap ` +
      'allows it. Ask for fewer objects or fields.';
    const isCrowded = this.answered * BYTES.object > this.held / 8;
    this.refuse(new UserError(message, isCrowded ? 'TOO_MANY_OBJECTS' : 'ANSWER_TOO_LARGE'));
  }

  refuse(refusal: UserError): never {
    this.end(refusal);
    throw this.refusal;
  }

  /** Stops what the request still has under way, and gives its memory back. */
  end(reason = ENDED): void {
    if (this.refusal) return;
    this.refusal = reason;
    this.heap.held -= this.held - this.kept;
    for (const listener of this.listeners) listener(reason);
  }

  /** Calls `listener` when the request ends. Returns a function that takes it off again. */
  onEnd(listener: (refusal: UserError) => void): () => void {
    if (this.refusal) listener(this.refusal);
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private tooManyObjects(): UserError {
    return new UserError(
      `The answer would hold more than the limit of ${this.maxObjects} objects ` +
        '(HEADWATER_MAX_OBJECTS). Ask for fewer with "first", and page with "after".',
      'TOO_MANY_OBJECTS',
    );
  }
}

export const ANSWER_TOO_LONG = new UserError(
  `The answer would be longer than the limit of ${limits.answerCharacters} characters. ` +
    'Ask for fewer objects or fields.',
  'ANSWER_TOO_LARGE',
);

const SERVER_IS_FULL = new UserError(
  "Other large requests are using the server's memory. Try again shortly.",
  'UNAVAILABLE',
  { retryAfter: 1 },
);

const ENDED = new UserError('The client left before the answer was ready.', 'TIMEOUT');

/** V8 keeps a string at one byte a character only while all of them are Latin-1. */
export function sizeOf(text: string): number {
  return isWide(text) ? 2 * text.length : text.length;
}

function sizeOfNesting(json: string): number {
  const count = (character: string): number => {
    let found = 0;
    for (let at = json.indexOf(character); at >= 0; at = json.indexOf(character, at + 1)) found++;
    return found;
  };
  return count(',') * BYTES.comma + (count('{') + count('[')) * BYTES.bracket;
}

export function isWide(text: string): boolean {
  return /[\u0100-\uffff]/.test(text);
}
