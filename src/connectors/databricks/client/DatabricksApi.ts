import { UserError } from '../../../model/errors';
import { fetchWithRetries, type Reply } from './fetchWithRetries';
import type { Credentials } from './readCredentials';

const RENEW_EARLY_MS = 30_000;

/** The workspace answered a request with an error. */
export class Refusal extends UserError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message, 'UNAVAILABLE');
  }
}

/** Signed-in calls to one workspace's REST API. */
export class DatabricksApi {
  /** Known from the first reply on. */
  workspaceId: string | null = null;
  private session?: { token: string; renewAt: number };
  private readonly secrets = new Set<string>();

  constructor(
    private readonly url: URL,
    private readonly credentials: Credentials,
  ) {
    this.secrets.add('token' in credentials ? credentials.token : credentials.clientSecret);
  }

  /** A POST if there is a body, otherwise a GET. */
  async call<Result>(path: string, body?: object): Promise<Result> {
    let reply = await this.send(path, body);
    if (rejectsToken(reply) && this.session) {
      this.session = undefined;
      reply = await this.send(path, body);
    }
    if (rejectsToken(reply)) throw this.notSignedIn(reply);
    if (!reply.ok) {
      const message = `Databricks answered ${path} with ${this.describe(reply)}`;
      throw new Refusal(message, reply.status);
    }
    this.workspaceId ??= reply.headers.get('x-databricks-org-id');
    return this.parse(reply);
  }

  /** Makes the workspace's own words fit to print. */
  redact(text: string): string {
    const safe = [...this.secrets].reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
    return safe.replace(/\s+/g, ' ').trim().slice(0, 500);
  }

  private async send(path: string, body?: object): Promise<Reply> {
    return fetchWithRetries(new URL(path, this.url), {
      method: body ? 'POST' : 'GET',
      body: body && JSON.stringify(body),
      headers: {
        authorization: `Bearer ${await this.token()}`,
        'content-type': 'application/json',
        'user-agent': 'headwater',
      },
    });
  }

  private async token(): Promise<string> {
    if ('token' in this.credentials) return this.credentials.token;
    if (this.session && Date.now() < this.session.renewAt) return this.session.token;

    const basic = btoa(`${this.credentials.clientId}:${this.credentials.clientSecret}`);
    this.secrets.add(basic);
    const reply = await fetchWithRetries(new URL('/oidc/v1/token', this.url), {
      method: 'POST',
      headers: { authorization: `Basic ${basic}` },
      body: new URLSearchParams({ grant_type: 'client_credentials', scope: 'all-apis' }),
    });
    if (!reply.ok) throw this.notSignedIn(reply);
    const grant = this.parse<{ access_token: string; expires_in: number }>(reply);
    this.secrets.add(grant.access_token);
    const renewAt = Date.now() + grant.expires_in * 1000 - RENEW_EARLY_MS;
    this.session = { token: grant.access_token, renewAt };
    return grant.access_token;
  }

  private parse<Result>({ text }: Reply): Result {
    try {
      // A notebook's id can be too large for a JavaScript number.
      return JSON.parse(text.replace(/("object_id"\s*:\s*)(\d+)/g, '$1"$2"'));
    } catch {
      throw new UserError(`${this.url.host} did not answer in JSON. Is it a Databricks workspace?`);
    }
  }

  private notSignedIn(reply: Reply): UserError {
    const remedy =
      'token' in this.credentials
        ? 'Set DATABRICKS_TOKEN to a valid token'
        : 'Check DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET';
    const message = `Cannot sign in to ${this.url.host} (${this.describe(reply)}). ${remedy}.`;
    return new UserError(message, 'UNAUTHENTICATED');
  }

  private describe({ status, text }: Reply): string {
    return `HTTP ${status}: ${this.redact(text)}`;
  }
}

/** Databricks answers 403 both to a missing permission and to a bad token. */
function rejectsToken({ status, text }: Reply): boolean {
  return (
    status === 401 || (status === 403 && /invalid (access )?token|token is expired/i.test(text))
  );
}
