import type { Client } from '../Client';

const RESOURCES_PER_REQUEST = 50;

/** The same fields of many resources, in few requests. An unknown URI gives null. */
export async function loadResources<Fields>(
  client: Client,
  uris: string[],
  fields: string,
  asOf?: Date,
): Promise<Map<string, Fields | null>> {
  const resources = new Map<string, Fields | null>();
  for (let start = 0; start < uris.length; start += RESOURCES_PER_REQUEST) {
    const batch = uris.slice(start, start + RESOURCES_PER_REQUEST);
    const names = batch.map((_, index) => `r${index}`);
    const answer = await client.graphql<Record<string, Fields | null>>(
      `query ($asOf: DateTime, ${names.map((name) => `$${name}: String!`)}) {
        ${names.map((name) => `${name}: resource(uri: $${name}, asOf: $asOf) { ...fields }`)}
      }
      fragment fields on Resource { ${fields} }`,
      { asOf, ...Object.fromEntries(names.map((name, index) => [name, batch[index]])) },
    );
    batch.forEach((uri, index) => resources.set(uri, answer[names[index]]));
  }
  return resources;
}
