import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { eventually } from '../support/eventually';
import { createServerDatabase, runSql } from '../support/TestDatabase';

/** Postgres and PgBouncer refuse to run as root. */
const NOBODY = 65_534;
const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

/** A program that speaks Postgres's protocol on loopback, with a folder of its own. */
abstract class Service {
  readonly folder = mkdtempSync(join(tmpdir(), 'headwater-faults-'));
  protected readonly options = { ...user, cwd: this.folder };
  port: number;
  log = '';
  private child: ReturnType<typeof spawn>;
  private ended: Promise<unknown>;

  constructor() {
    if (user) chownSync(this.folder, user.uid, user.gid);
  }

  protected abstract command(): string[];

  /** Writes a file that only the service may read, and returns its path. */
  writeFile(name: string, content: string | Buffer) {
    const path = join(this.folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    if (user) chownSync(path, user.uid, user.gid);
    return path;
  }

  get url() {
    return `postgres://postgres@127.0.0.1:${this.port}/postgres`;
  }

  /** The same database, reached through this service. */
  via({ url }: { url?: string }) {
    return Object.assign(new URL(url), { port: this.port }).href;
  }

  async start() {
    this.port ??= await freePort();
    const [program, ...args] = this.command();
    this.child = spawn(findProgram(program), args, this.options);
    this.child.stderr.on('data', (text) => (this.log += text));
    this.ended = once(this.child, 'close');
    await eventually(() => runSql(this.url, 'SELECT 1'), 30).catch((error) => {
      throw new Error(`${program} did not start (${error.message}): ${this.log}`);
    });
    return this;
  }

  /** To Postgres, SIGINT is a clean shutdown, and SIGQUIT is a crash. */
  async stop(signal: NodeJS.Signals) {
    this.child?.kill(signal);
    await this.ended;
  }

  async remove() {
    await this.stop('SIGQUIT');
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** A new cluster or, given a primary, a streaming replica of it. */
export class Postgres extends Service {
  constructor(
    private readonly primary?: Postgres,
    // In tests only processes are killed, never the machine, so nothing needs to reach the disk.
    private readonly settings = ['fsync=off'],
  ) {
    super();
  }

  createDatabase() {
    return createServerDatabase(this.url);
  }

  protected command() {
    if (!existsSync(join(this.folder, 'data'))) {
      const [program, ...args] = this.primary
        ? ['pg_basebackup', '-d', this.primary.url, '-R', '--checkpoint=fast']
        : ['initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C'];
      execFileSync(findProgram(program), [...args, '--no-sync', '-D', 'data'], this.options);
    }
    const settings = [...this.settings, 'unix_socket_directories='].flatMap((it) => ['-c', it]);
    return ['postgres', '-D', 'data', '-h', '127.0.0.1', '-p', `${this.port}`, ...settings];
  }
}

/** In transaction mode, handing out its few connections in turn so that session state would show. */
export class PgBouncer extends Service {
  constructor(
    private readonly postgres: Postgres,
    private readonly role = 'postgres',
  ) {
    super();
  }

  protected command() {
    const settings = [
      '[databases]',
      `* = host=127.0.0.1 port=${this.postgres.port} user=${this.role}`,
      `postgres = host=127.0.0.1 port=${this.postgres.port} user=postgres`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${this.port}`,
      'unix_socket_dir =',
      'auth_type = any',
      'pool_mode = transaction',
      'default_pool_size = 6',
      'server_round_robin = 1',
      'server_login_retry = 1',
      'query_wait_timeout = 10',
    ];
    writeFileSync(join(this.folder, 'pgbouncer.ini'), settings.join('\n'), { mode: 0o644 });
    return ['pgbouncer', 'pgbouncer.ini'];
  }
}

/** Runs these for the tests of one file, starting them in order. */
export function useServices(...services: Service[]) {
  beforeAll(async () => {
    for (const service of services) await service.start();
  });
  afterAll(() => Promise.all(services.map((service) => service.remove())));
}

function findProgram(name: string) {
  const inFolders = (folders: string[], file: string) =>
    folders.map((folder) => join(folder, file)).find(existsSync);
  const path = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  const pgConfig = inFolders(path, 'pg_config');
  const bin = pgConfig ? [execFileSync(pgConfig, ['--bindir'], { encoding: 'utf8' }).trim()] : [];
  const found = inFolders([...bin, ...path], name);
  if (found) return found;
  throw new Error(`The fault tests need ${name}. On Debian: apt-get install postgresql pgbouncer`);
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
