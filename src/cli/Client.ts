import type { Readable } from 'node:stream';
import { type Dispatcher, request } from 'undici';
import { type ErrorCode, messageOf, UserError } from '../model/errors';
import { printError } from './output';

type Response = Dispatcher.ResponseData;

interface Failure {
  errors?: { message: string; extensions?: { code?: ErrorCode } }[];
}

interface GraphqlAnswer<Data> {
  data?: Data;
  extensions?: { warnings?: { code: string; message: string }[] };
}

/** The report of a run that failed comes with 422. */
const ANSWERED = [200, 422];

/** The command line's only way to the graph: the HTTP API that any other program uses. */
export class Client {
  private readonly url: string;
  private readonly warned = new Set<string>();

  /** With `printWarnings`, each distinct warning in the server's answers is printed once. */
  constructor(
    { url }: { url: string },
    private readonly options: { printWarnings?: boolean } = {},
  ) {
    this.url = url.replace(/\/(graphql\/?)?$/, '');
  }

  async graphql<Data>(query: string, variables: object = {}): Promise<Data> {
    const body = JSON.stringify({ query, variables });
    const response = await this.send('/graphql', { type: 'application/json', body });
    const { data, extensions } = await this.answerOf<GraphqlAnswer<Data>>(response);
    if (!data) throw this.notHeadwater(response);
    for (const { message } of extensions?.warnings ?? []) this.warn(message);
    return data;
  }

  /** Whether the server's schema has all of a selection on `Query`, which is not run. */
  async supports(selection: string): Promise<boolean> {
    try {
      await this.graphql(`{ __typename ... @skip(if: true) { ${selection} } }`);
      return true;
    } catch (error) {
      if (error instanceof UserError && `${error.code}` === 'GRAPHQL_VALIDATION_FAILED')
        return false;
      throw error;
    }
  }

  async post<Answer>(path: string, type: string, body: string | Readable): Promise<Answer> {
    return this.answerOf(await this.send(path, { type, body }));
  }

  /** The body of an answer that must be of this type, as it arrives. */
  async download(path: string, type: string): Promise<Readable> {
    const response = await this.send(path);
    if (response.statusCode === 200 && response.headers['content-type'] === type) {
      return response.body;
    }
    await this.answerOf(response);
    throw this.notHeadwater(response);
  }

  private warn(message: string): void {
    if (!this.options.printWarnings || this.warned.has(message)) return;
    this.warned.add(message);
    printError(`warning: ${message}`);
  }

  private async answerOf<Answer>(response: Response): Promise<Answer> {
    const text = await response.body.text().catch((error) => Promise.reject(this.noAnswer(error)));
    const answer = parseAnswer<Answer & Failure>(text);
    if (!answer) throw this.notHeadwater(response);
    const [error] = answer.errors ?? [];
    if (error) throw new UserError(error.message, error.extensions?.code);
    if (!ANSWERED.includes(response.statusCode)) throw this.notHeadwater(response);
    return answer;
  }

  private async send(
    path: string,
    { type, body }: { type?: string; body?: string | Readable } = {},
  ): Promise<Response> {
    if (!/^https?:\/\//i.test(this.url)) {
      throw new UserError('--url or HEADWATER_URL must start with http:// or https://.');
    }
    const token = process.env.HEADWATER_TOKEN?.trim();
    const headers = { 'content-type': type, authorization: token ? `Bearer ${token}` : undefined };
    try {
      // A large run takes minutes to land, so the answer has no time limit.
      const method = type ? 'POST' : 'GET';
      return await request(this.url + path, { method, headers, body, headersTimeout: 0 });
    } catch (error) {
      throw error instanceof UserError ? error : this.noAnswer(error);
    }
  }

  private noAnswer(error: unknown): UserError {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    return new UserError(
      `No answer from ${this.url} (${cause}). Start a server with "headwater serve", or name ` +
        'one with --url.',
      'UNAVAILABLE',
    );
  }

  private notHeadwater({ statusCode }: Response): UserError {
    return new UserError(`${this.url} answered ${statusCode}, not as Headwater does. Check --url.`);
  }
}

function parseAnswer<Answer>(text: string): Answer | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
