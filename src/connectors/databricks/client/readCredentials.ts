import { UserError } from '../../../model/errors';

export type Credentials = { token: string } | { clientId: string; clientSecret: string };

/** Reads the variables that Databricks' own tools read. */
export function readCredentials(env: NodeJS.ProcessEnv): Credentials {
  const [token, clientId, clientSecret] = ['TOKEN', 'CLIENT_ID', 'CLIENT_SECRET'].map((name) => {
    const value = env[`DATABRICKS_${name}`]?.trim();
    if (value && !/^[!-~]+$/.test(value)) {
      throw new UserError(`DATABRICKS_${name} holds a space or a character that is not ASCII.`);
    }
    return value;
  });
  if (token && clientSecret) {
    throw new UserError('DATABRICKS_TOKEN and DATABRICKS_CLIENT_SECRET are both set. Unset one.');
  }
  if (token) return { token };
  if (clientId && clientSecret) return { clientId, clientSecret };
  throw new UserError(
    'To sign in to Databricks, set DATABRICKS_TOKEN, or DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET.',
  );
}
