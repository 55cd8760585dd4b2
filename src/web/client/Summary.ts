import { gql, type ResultOf } from '../../client/gql';

/** What it takes to name a resource, give it an icon and link to it. */
export const SUMMARY = gql(`
  fragment Summary on Resource {
    uri name type subtype observed iconUrl databaseTechnology parent { name }
  }`);

export type Summary = ResultOf<typeof SUMMARY>;
