import { setImmediate } from 'node:timers/promises';
import { UserError } from '../model/errors';

const MILLISECONDS_BETWEEN_PAUSES = 5;

/** When a request must stop reading: at its time limit, or once cancelled. First use starts the clock. */
export class Deadline {
  private endsAt?: number;
  private resumedAt = performance.now();
  private reason?: Error;
  private readonly waiting = new Set<(reason: Error) => void>();

  constructor(readonly seconds: number) {}

  get passed(): boolean {
    if (!this.reason && this.millisecondsLeft() <= 0) this.cancel(this.timeout());
    return this.reason !== undefined;
  }

  check(): void {
    if (this.passed) throw this.reason;
  }

  /** Ends the time early. What waits, and what starts later, fails with the first reason given. */
  cancel(reason: Error): void {
    this.reason ??= reason;
    for (const giveUp of this.waiting) giveUp(this.reason);
  }

  /** Gives up on `work` when the time is up, and calls `stop` so that it need not go on. */
  race<Result>(work: Promise<Result>, stop?: () => void): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.cancel(this.timeout()), this.millisecondsLeft());
      const forget = (): void => {
        clearTimeout(timer);
        this.waiting.delete(giveUp);
      };
      const giveUp = (reason: Error): void => {
        forget();
        reject(reason);
        stop?.();
      };
      this.waiting.add(giveUp);
      work.finally(forget).then(resolve, reject);
      if (this.reason) giveUp(this.reason);
    });
  }

  /** A long loop asks this as it goes, and calls `pause` when it is true. */
  get needsPause(): boolean {
    return performance.now() - this.resumedAt > MILLISECONDS_BETWEEN_PAUSES;
  }

  /** Lets the server attend to other requests, and throws if the time is up. */
  async pause(): Promise<void> {
    await setImmediate();
    this.check();
    this.resumedAt = performance.now();
  }

  private millisecondsLeft(): number {
    this.endsAt ??= performance.now() + this.seconds * 1000;
    return Math.max(this.endsAt - performance.now(), 0);
  }

  private timeout(): UserError {
    return new UserError(
      `The request was stopped at the time limit of ${this.seconds} s ` +
        '(HEADWATER_TIMEOUT_SECONDS). Ask for less at once, or narrow the filter or the depth.',
      'TIMEOUT',
      { limit: this.seconds },
    );
  }
}
