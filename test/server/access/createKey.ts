import type { TestServer } from '../../support/TestServer';

export async function createKey(server: TestServer, args: string) {
  const { made } = await server.query(
    `mutation { made: createKey(${args}) { secret key { id } } }`,
  );
  return { id: made.key.id as string, secret: made.secret as string };
}
