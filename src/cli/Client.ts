import type { Readable } from 'node:stream';
import { type Command, Option } from 'commander';
import { request } from 'undici';
import { type ErrorCode, messageOf, UserError } from '../model/errors';

export interface ClientOptions {
  url: string;
  json?: boolean;
}

interface Failure {
  errors?: { message: string; extensions?: { code?: ErrorCode } }[];
}

/** Adds the flags of a command that talks to a server. */
export function withClientOptions(command: Command): Command {
  const url = new Option('--url <url>', "the server's base URL");
  return command
    .addOption(url.env('HEADWATER_URL').default('http://127.0.0.1:4000'))
    .option('--json', 'print the result as JSON');
}

/** The command line's only way to the graph: the HTTP API that any other program uses. */
export class Client {
  private readonly url: string;

  constructor({ url }: ClientOptions) {
    this.url = url.replace(/\/(graphql\/?)?$/, '');
  }

  async graphql<Data>(query: string, variables: object = {}): Promise<Data> {
    const body = JSON.stringify({ query, variables });
    return (await this.post<{ data: Data }>('/graphql', 'application/json', body)).data;
  }

  async post<Answer>(path: string, type: string, body: string | Readable): Promise<Answer> {
    const { status, text } = await this.send(path, type, body);
    const answer = parseAnswer<Answer & Failure>(text);
    if (!answer) {
      throw new UserError(`${this.url} answered ${status}, not as Headwater does. Check --url.`);
    }
    const [error] = answer.errors ?? [];
    if (error) throw new UserError(error.message, error.extensions?.code);
    return answer;
  }

  private async send(
    path: string,
    type: string,
    body: string | Readable,
  ): Promise<{ status: number; text: string }> {
    const token = process.env.HEADWATER_TOKEN?.trim();
    const headers = { 'content-type': type, authorization: token ? `Bearer ${token}` : undefined };
    try {
      // A large run takes minutes to land, so the answer has no time limit.
      const options = { method: 'POST', headers, body, headersTimeout: 0 } as const;
      const response = await request(this.url + path, options);
      return { status: response.statusCode, text: await response.body.text() };
    } catch (error) {
      if (error instanceof UserError) throw error;
      const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
      throw new UserError(
        `No answer from ${this.url} (${cause}). Start a server with "headwater serve", or name ` +
          'one with --url.',
        'UNAVAILABLE',
      );
    }
  }
}

function parseAnswer<Answer>(text: string): Answer | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
