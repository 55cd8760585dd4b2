import { UserError } from '../model/errors';

/** When a request must stop reading. The clock starts at its first use. */
export class Deadline {
  private endsAt?: number;
  private expired = false;

  constructor(private readonly seconds: number) {}

  get passed(): boolean {
    return this.expired || this.millisecondsLeft() <= 0;
  }

  check(): void {
    if (this.passed) throw this.refusal();
  }

  /** Gives up on `work` when the time is up, and calls `stop` so that it need not go on. */
  race<Result>(work: Promise<Result>, stop?: () => void): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.expired = true;
        reject(this.refusal());
        stop?.();
      }, this.millisecondsLeft());
      work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private millisecondsLeft(): number {
    this.endsAt ??= performance.now() + this.seconds * 1000;
    return Math.max(this.endsAt - performance.now(), 0);
  }

  private refusal(): UserError {
    return new UserError(
      `The request was stopped at the time limit of ${this.seconds} s ` +
        '(HEADWATER_TIMEOUT_SECONDS). Ask for less at once, or narrow the filter or the depth.',
      'TIMEOUT',
      { limit: this.seconds },
    );
  }
}
