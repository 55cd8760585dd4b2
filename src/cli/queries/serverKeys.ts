import type { Key, Keys, NewKey } from '../../model/access';
import type { Client } from '../Client';

/** The keys of a running server, through its API. */
export function serverKeys(client: Client): Keys {
  const fields = '{ id role name sources createdAt createdBy expiresAt revokedAt }';
  const ask = async <Result>(query: string, variables?: object): Promise<Result> =>
    (await client.graphql<{ result: Result }>(query, variables)).result;
  return {
    create: (request) =>
      ask<NewKey>(
        `mutation ($role: KeyRole!, $name: String, $sources: [String!], $expiresAt: DateTime) {
          result: createKey(role: $role, name: $name, sources: $sources, expiresAt: $expiresAt) {
            key ${fields} secret
          }
        }`,
        { ...request, role: request.role.toUpperCase() },
      ).then(({ key, secret }) => ({ key: fromApi(key), secret })),
    list: async () => (await ask<Key[]>(`{ result: keys ${fields} }`)).map(fromApi),
    revoke: async (id) =>
      fromApi(await ask(`mutation ($id: ID!) { result: revokeKey(id: $id) ${fields} }`, { id })),
  };
}

function fromApi(key: Key): Key {
  return {
    ...key,
    role: key.role.toLowerCase() as Key['role'],
    createdAt: new Date(key.createdAt),
    expiresAt: key.expiresAt && new Date(key.expiresAt),
    revokedAt: key.revokedAt && new Date(key.revokedAt),
  };
}
