import { eventually } from './eventually';
import type { TestServer } from './TestServer';

/** After a start or a large upload, that happens in the background. A search sets it off. */
export async function indexesLoaded(server: TestServer) {
  await server.query('{ resources(search: "any", first: 0) { pageInfo { hasPreviousPage } } }');
  const metrics = async () => (await server.fetch('/metrics')).text();
  await eventually(async () => expect(await metrics()).not.toMatch(/index_loaded{.*} 0/), 30);
}
