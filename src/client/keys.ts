import type { Key, Keys } from '../model/access';
import type { ApiClient } from './ApiClient';
import type { KeyRole } from './generated';
import { gql, type ResultOf } from './gql';

const KEY = gql(
  `fragment KeyFacts on Key { id role name sources createdAt createdBy expiresAt revokedAt }`,
);

const CREATE = gql(
  `mutation CreateKey($role: KeyRole!, $name: String, $sources: [String!], $expiresAt: DateTime) {
    createKey(role: $role, name: $name, sources: $sources, expiresAt: $expiresAt) {
      key { ...KeyFacts } secret
    }
  }`,
  KEY,
);

const LIST = gql(`query Keys { keys { ...KeyFacts } }`, KEY);

const REVOKE = gql(`mutation RevokeKey($id: ID!) { revokeKey(id: $id) { ...KeyFacts } }`, KEY);

/** The keys of a running server, through its API. */
export function serverKeys(client: ApiClient): Keys {
  return {
    async create(request) {
      const role = request.role.toUpperCase() as KeyRole;
      const { key, secret } = (await client.request(CREATE, { ...request, role })).createKey;
      return { key: toKey(key), secret };
    },
    list: async () => (await client.request(LIST)).keys.map(toKey),
    revoke: async (id) => toKey((await client.request(REVOKE, { id })).revokeKey),
  };
}

function toKey(key: ResultOf<typeof KEY>): Key {
  return {
    ...key,
    role: key.role.toLowerCase() as Key['role'],
    createdAt: new Date(key.createdAt),
    expiresAt: key.expiresAt ? new Date(key.expiresAt) : null,
    revokedAt: key.revokedAt ? new Date(key.revokedAt) : null,
  };
}
