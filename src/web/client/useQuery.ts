import useSWR, { type SWRConfiguration } from 'swr';
import { type ApiError, request } from './request';

export interface Answer<Data> {
  data?: Data;
  error?: ApiError;
  isLoading: boolean;
  /** Asks again. */
  mutate(): void;
}

/** Asks again whenever the variables change, and not at all while they are null. */
export function useQuery<Data>(
  query: string,
  variables: object | null = {},
  options?: SWRConfiguration,
): Answer<Data> {
  return useSWR(variables && [query, variables], () => request<Data>(query, variables!), options);
}
