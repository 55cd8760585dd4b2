import { type Document, textOf } from '../../client/gql';
import { savedKey } from './savedKey';
import { serverWarnings } from './serverWarnings';

export class ApiError extends Error {
  constructor(
    message: string,
    readonly extensions: { code?: string; line?: number; column?: number } = {},
  ) {
    super(message);
  }
}

/** All that it takes to ask Headwater something: one POST, with a key if there is one. */
export async function request<Data, Variables>(
  query: Document<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const key = savedKey.get();
  const { data, errors, extensions } = await fetch('/graphql', {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ query: textOf(query), variables }),
  })
    .then((response) => response.json())
    .catch(() => {
      throw new ApiError('The server did not answer. Check that it is running.');
    });
  if (errors) throw new ApiError(errors[0].message, errors[0].extensions);
  serverWarnings.add(extensions?.warnings ?? []);
  return data;
}
