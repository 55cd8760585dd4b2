import useSWR, { type SWRConfiguration } from 'swr';
import type { Document } from '../../client/gql';
import { type ApiError, request } from './request';

export interface Answer<Data> {
  data?: Data;
  error?: ApiError;
  isLoading: boolean;
  /** Asks again. */
  mutate(): void;
}

/** Asks again whenever the variables change, and not at all while they are null. */
export function useQuery<Data, Variables extends object>(
  query: Document<Data, Variables>,
  variables: NoInfer<Variables> | null,
  options?: SWRConfiguration,
): Answer<Data> {
  return useSWR(variables && [query, variables], () => request(query, variables!), options);
}
