import { Client, Pool, type PoolClient, type PoolConfig } from 'pg';
import { joinFailures, mayDependOnTls, tlsAttempts } from '../util/postgresTls';

const CONNECT_MILLISECONDS = 5_000;
/** For a free connection. */
const WAIT_MILLISECONDS = 30_000;
/** How long new connections go straight to the second attempt, once the first has been refused. */
const FALL_BACK_MILLISECONDS = 60_000;

/** A pool of connections to a Postgres server, each with or without TLS as the URL allows. */
export class ServerPool {
  readonly pool: Pool;
  private readonly attempts: string[];
  private fallBackUntil = 0;

  constructor({ connectionString, ...config }: PoolConfig) {
    this.attempts = tlsAttempts(connectionString!);
    this.pool = new Pool({
      ...config,
      connectionTimeoutMillis: WAIT_MILLISECONDS,
      Client: this.clientClass(config),
    });
  }

  async connect(): Promise<PoolClient> {
    try {
      return await this.pool.connect();
    } catch (first) {
      if (this.attempts.length === 1 || !mayDependOnTls(first)) throw first;
      return this.pool.connect().catch((second) => Promise.reject(joinFailures([first, second])));
    }
  }

  /** The pool makes its clients itself, so each picks its own attempt and records a refusal. */
  private clientClass(config: PoolConfig): PoolConfig['Client'] {
    const choose = (): string => this.attempts.at(performance.now() < this.fallBackUntil ? -1 : 0)!;
    const refused = (url: string): void => {
      const wasFirst = url === this.attempts[0];
      this.fallBackUntil = wasFirst ? performance.now() + FALL_BACK_MILLISECONDS : 0;
    };
    return class extends Client {
      private readonly url: string;

      constructor() {
        const connectionString = choose();
        // Gives up on a silent host sooner than the pool does, and notices one that vanishes.
        super({
          ...config,
          connectionString,
          connectionTimeoutMillis: CONNECT_MILLISECONDS,
          keepAlive: true,
          keepAliveInitialDelayMillis: CONNECT_MILLISECONDS,
        });
        this.url = connectionString;
      }

      override connect(done?: unknown): never {
        return super.connect((error?: Error) => {
          if (error) this.connection.stream.destroy();
          if (error && mayDependOnTls(error)) refused(this.url);
          (done as (error?: Error) => void)(error);
        }) as never;
      }
    };
  }
}
