import { gql, type ResultOf } from '../../client/gql';
import { SUMMARY } from '../client/Summary';

export const DIRECTIONS = ['upstream', 'downstream'] as const;

export type Direction = (typeof DIRECTIONS)[number];

/**
 * A resource in the picture. The counts tell how much lies beyond what is drawn, and the upstream
 * URIs join it to the cards that other requests brought.
 */
export const CARD = gql(
  `fragment Card on Resource {
    ...Summary
    upstream { totalCount nodes { uri } }
    downstream(first: 0) { totalCount }
    fields: children(types: $fieldTypes, first: 0) { totalCount }
  }`,
  SUMMARY,
);

export type Card = ResultOf<typeof CARD>;
