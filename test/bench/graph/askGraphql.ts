import assert from 'node:assert/strict';
import { request } from 'undici';

const LIMITS = ['TIMEOUT', 'TOO_MANY_OBJECTS', 'ANSWER_TOO_LARGE'];

/** The question was past one of the server's limits. */
export class Refusal extends Error {}

export async function askGraphql(url: string, query: string) {
  const headers = { 'content-type': 'application/json' };
  const body = JSON.stringify({ query });
  const response = await request(`${url}/graphql`, { method: 'POST', headers, body });
  const { data, errors } = JSON.parse(await response.body.text());
  if (LIMITS.includes(errors?.[0].extensions?.code)) throw new Refusal(errors[0].message);
  assert.equal(errors, undefined);
  return data;
}
