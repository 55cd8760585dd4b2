import { BIN, headwater, spawnHeadwater } from './headwater';
import { createDatabase, type TestDatabase } from './TestDatabase';

const REPORT = `
  id status dryRun startedAt finishedAt received created updated unchanged removed invalid
  unknownTypes error problems(first: 1000) { nodes { severity code message index uri } }`;

interface Options {
  /** Left out, a new one, which `stop` drops. */
  database?: TestDatabase;
  flags?: string[];
  env?: Record<string, string>;
  bin?: string;
}

/** The built server as a process of its own, reached only as users reach it. */
export class TestServer {
  url: string;
  database: TestDatabase;
  process: ReturnType<typeof spawnHeadwater>;
  /** Sent as a bearer token, if set. */
  token?: string;

  constructor(private readonly options: Options = {}) {}

  async start(env = this.options.env) {
    this.database ??= this.options.database ?? (await createDatabase());
    const flags = ['--port', '0', ...this.database.flags, ...(this.options.flags ?? [])];
    this.process = spawnHeadwater(['serve', ...flags], env, this.options.bin ?? BIN);
    const { child, output, ended } = this.process;
    this.url = await new Promise((resolve, reject) => {
      child.stdout.on('data', () => {
        const ready = /ready at (http:\/\/\S+:\d+)/.exec(output.stdout);
        if (ready) resolve(ready[1]);
      });
      void ended.then(({ stderr }) => reject(new Error(`The server ended: ${stderr}`)));
    });
    return this;
  }

  /** Ends the process and keeps its data, so that it can be started again. */
  kill(signal: NodeJS.Signals = 'SIGTERM') {
    this.process?.child.kill(signal);
    return this.process?.ended;
  }

  async stop() {
    await this.kill();
    if (!this.options.database) await this.database?.drop();
  }

  fetch(path: string, init: RequestInit = {}) {
    const authorization = this.token && { authorization: `Bearer ${this.token}` };
    return fetch(this.url + path, { ...init, headers: { ...authorization, ...init.headers } });
  }

  /** The whole GraphQL answer, errors included. */
  async request(query: string, variables = {}) {
    const headers = { 'content-type': 'application/json' };
    const body = JSON.stringify({ query, variables });
    // Parsed here, since objects from `response.json()` are foreign to Jest's equality.
    return JSON.parse(
      await (await this.fetch('/graphql', { method: 'POST', headers, body })).text(),
    );
  }

  /** The data of an answer that must have no error. */
  async query(query: string, variables = {}) {
    const { data, errors } = await this.request(query, variables);
    if (errors)
      throw new Error(`${JSON.stringify(errors)}\n${this.process.output.stderr.slice(-3000)}`);
    return data;
  }

  /** The message and code of an answer that must be an error. */
  async refusal(query: string, variables = {}) {
    const { errors } = await this.request(query, variables);
    if (!errors) throw new Error(`The server did not refuse: ${query}`);
    return { message: errors[0].message, ...errors[0].extensions };
  }

  /** Fields of one resource, or null. */
  async resource(uri: string, fields: string, asOf?: string) {
    const query = `query ($uri: String!, $asOf: DateTime) { resource(uri: $uri, asOf: $asOf) { ${fields} } }`;
    return (await this.query(query, { uri, asOf })).resource;
  }

  /** The sorted URIs in one of a resource's connections, such as `upstream(depth: -1)`. */
  async uris(uri: string, connection: string, asOf?: string): Promise<string[]> {
    const { list } = await this.resource(uri, `list: ${connection} { nodes { uri } }`, asOf);
    return list.nodes.map((node) => node.uri).sort();
  }

  /** Returns the report, with `problems` as a plain list. */
  async upload(source: string, observations: unknown[], options = {}) {
    const { run } = await this.query(
      `mutation ($source: String!, $observations: [JSON]!, $snapshot: Boolean, $scopes: [String!],
                 $force: Boolean, $dryRun: Boolean, $settings: SourceSettingsInput) {
        run: uploadObservations(source: $source, observations: $observations, snapshot: $snapshot,
          scopes: $scopes, force: $force, dryRun: $dryRun, settings: $settings) { ${REPORT} }
      }`,
      { source, observations, ...options },
    );
    return { ...run, problems: run.problems.nodes };
  }

  async recordUsage(source: string, usage: unknown[]) {
    const { run } = await this.query(
      `mutation ($source: String!, $usage: [UsageInput!]!) {
        run: recordUsage(source: $source, usage: $usage) { ${REPORT} }
      }`,
      { source, usage },
    );
    return { ...run, problems: run.problems.nodes };
  }

  async deleteSource(name: string) {
    const mutation = `mutation ($name: String!) { run: deleteSource(name: $name) { ${REPORT} } }`;
    return (await this.query(mutation, { name })).run;
  }

  /** Runs a client command against this server. */
  cli(args: string[], { input = '' as string | Buffer, env = {} } = {}) {
    const settings = { HEADWATER_URL: this.url, HEADWATER_TOKEN: this.token ?? '' };
    return headwater(args, { input, env: { ...settings, ...env } });
  }
}

/** A server on a database of its own, for the tests of one file or `describe` block. */
export function useServer(options?: Options) {
  const server = new TestServer(options);
  beforeAll(() => server.start());
  afterAll(() => server.stop());
  return server;
}
