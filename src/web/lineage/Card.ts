import { SUMMARY, type Summary } from '../client/Summary';

export const DIRECTIONS = ['upstream', 'downstream'] as const;

export type Direction = (typeof DIRECTIONS)[number];

/** A resource in the picture. The counts tell how much lies beyond what is drawn. */
export interface Card extends Summary {
  upstream: { totalCount: number; nodes: { uri: string }[] };
  downstream: { totalCount: number };
  fields: { totalCount: number };
}

// The upstream URIs join a card to those that other requests brought.
export const CARD = `
  fragment Card on Resource {
    ...Summary
    upstream { totalCount nodes { uri } }
    downstream(first: 0) { totalCount }
    fields: children(types: $fieldTypes, first: 0) { totalCount }
  }
  ${SUMMARY}`;
