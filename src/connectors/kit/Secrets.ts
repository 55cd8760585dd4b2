import { UserError } from '../../model/errors';

const EXCERPT_CHARACTERS = 500;

/** Reads a run's secrets from the environment, and keeps them out of its messages. */
export class Secrets {
  private readonly values = new Set<string>();

  constructor(private readonly env: NodeJS.ProcessEnv = {}) {}

  /** Returns the value of a variable that must be set. */
  require(variable: string): string {
    const value = this.env[variable]?.trim();
    if (!value) throw new UserError(`Set the environment variable ${variable}.`);
    return this.add(value);
  }

  /** Notes a secret that came another way, such as a session's token. Returns it. */
  add(secret: string): string {
    if (secret) this.values.add(secret);
    return secret;
  }

  redact(text: string): string {
    // Longest first, or a secret that holds a shorter one would be left partly readable.
    const secrets = [...this.values].sort((a, b) => b.length - a.length);
    return secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  }

  /** Makes another system's words fit to quote: one short line, without secrets. */
  excerpt(text: string): string {
    return this.redact(text).replace(/\s+/g, ' ').trim().slice(0, EXCERPT_CHARACTERS);
  }

  /** Redacts an error and its causes in place. Returns it. */
  redactError(error: unknown): unknown {
    const seen = new Set<Error>();
    for (let link = error; link instanceof Error && !seen.has(link); link = link.cause) {
      seen.add(link);
      for (const key of ['message', 'stack'] as const) {
        // Some errors, such as a DOMException, have a message that cannot be assigned.
        Object.defineProperty(link, key, { value: this.redact(link[key] ?? '') });
      }
    }
    return error;
  }
}
