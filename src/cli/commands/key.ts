import { type Command, Option } from 'commander';
import { serverKeys } from '../../client/keys';
import { type Key, type KeyRequest, type Keys, ROLES } from '../../model/access';
import { quote, UserError } from '../../model/errors';
import { parseTime } from '../../model/parse';
import type { SettingFlags } from '../../server/settings';
import { Client } from '../Client';
import { type ClientOptions, withServerOrDatabaseOptions } from '../options';
import { print, printError, printJson } from '../output';

type Options = ClientOptions & SettingFlags;
type CreateOptions = Options &
  Pick<KeyRequest, 'role' | 'name'> & { source?: string[]; expires?: string };

const DAY = 86_400_000;

const IMPLIED_DATABASE = `
DATABASE_URL or HEADWATER_DATA_DIR also leads straight to a database, unless
--url is given or HEADWATER_TOKEN is set.`;

export function addKey(program: Command): void {
  const key = program.command('key').description('make, list and revoke API keys');
  const command = (usage: string): Command =>
    withServerOrDatabaseOptions(key.command(usage)).addHelpText('after', IMPLIED_DATABASE);
  const role = new Option('--role <role>', 'what it may do').choices(ROLES).makeOptionMandatory();
  command('create')
    .description('make a key and print it, this once')
    .addOption(role)
    .option('--name <name>', 'what it is for; its runs show this')
    .option('--source <name...>', 'limit a writer to these sources')
    .option('--expires <when>', 'a number of days such as 90d, or a date or time')
    .action(create);
  command('list').description('list the keys, without their secrets').action(list);
  command('revoke <id>').description('stop a key from working').action(revoke);
}

async function create(options: CreateOptions, command: Command): Promise<void> {
  const { role, name, source: sources, expires } = options;
  const request = { role, name, sources, expiresAt: parseExpiry(expires) };
  const made = await withKeys(command, (keys) => keys.create(request));
  if (options.json) return printJson(made);
  print(made.secret);
  printError(
    `Made the ${role} key ${made.key.id}, which is shown this once. Requests need a key: give ` +
      'it to the command line in HEADWATER_TOKEN.',
  );
}

async function list({ json }: Options, command: Command): Promise<void> {
  const found = await withKeys(command, (keys) => keys.list());
  if (json) printJson(found);
  else found.map(describe).forEach((line) => print(line));
}

async function revoke(id: string, { json }: Options, command: Command): Promise<void> {
  const key = await withKeys(command, (keys) => keys.revoke(id));
  if (json) printJson(key);
  else print(describe(key));
}

/** Goes to the database if a flag names one, or if the environment does and holds no token. */
async function withKeys<Result>(
  command: Command,
  work: (keys: Keys) => Promise<Result>,
): Promise<Result> {
  const options = command.opts<Options>();
  const { HEADWATER_TOKEN, DATABASE_URL, HEADWATER_DATA_DIR } = process.env;
  const asksServer = HEADWATER_TOKEN || command.getOptionValueSource('url') === 'cli';
  const implied = !asksServer && (DATABASE_URL || HEADWATER_DATA_DIR);
  if (!options.dataDir && !options.databaseUrl && !implied) {
    return work(serverKeys(new Client(options)));
  }
  const { withStoredKeys } = await import('../../server/access/withStoredKeys.js');
  return withStoredKeys(options, work);
}

function parseExpiry(text: string | undefined): Date | undefined {
  if (text === undefined) return undefined;
  const days = /^(\d{1,5})d$/i.exec(text.trim())?.[1];
  const time = days ? new Date(Date.now() + Number(days) * DAY) : parseTime(text);
  if (time) return time;
  throw new UserError(`--expires takes days (90d) or a date (2030-01-31), not ${quote(text)}.`);
}

function describe({ id, role, name, sources, expiresAt, revokedAt }: Key): string {
  const ends = expiresAt && expiresAt <= new Date() ? 'expired' : 'expires';
  const facts = [
    name,
    sources && `only ${sources.join(', ')}`,
    revokedAt
      ? `revoked ${revokedAt.toISOString()}`
      : expiresAt && `${ends} ${expiresAt.toISOString()}`,
  ];
  return [id, role.padEnd(6), ...facts.filter(Boolean)].join('  ').trimEnd();
}
