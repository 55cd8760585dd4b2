import { gql, type ResultOf } from '../../client/gql';
import { SUMMARY } from '../client/Summary';
import type { Vocabulary } from '../client/Vocabulary';
import { familyOf } from '../parts/familyOf';

/** What to draw, before any of it has a place. */
export interface Picture {
  boxes: (CardBox | MoreBox)[];
  arrows: Arrow[];
}

export type CardBox = {
  kind: 'card';
  /** The card's URI. */
  id: string;
  card: Card;
  isRoot: boolean;
  /** Off the path of the traced column. */
  dimmed: boolean;
  sides: Record<Direction, Side>;
  /** How many columns it is opened to. Traced ones show besides. */
  columnLimit: number;
  rows: Row[];
  hiddenRows: number;
};

/** Stands for the neighbours of a hub that are not drawn. */
export type MoreBox = {
  kind: 'more';
  id: string;
  card: Card;
  dimmed: boolean;
  direction: Direction;
  side: Side;
};

/** A card's neighbours in one direction. */
export interface Side {
  drawn: number;
  hidden: number;
  open: boolean;
}

export interface Row {
  uri: string;
  name: string;
  dataType?: string | null;
  lit: boolean;
  picked: boolean;
}

export interface Arrow {
  from: End;
  to: End;
  /** A statement arrow is a column that a table's SQL joins, filters or sorts on. */
  kind: 'resource' | 'field' | 'statement' | 'more';
  dimmed: boolean;
  label?: string;
}

export interface End {
  box: string;
  row?: string;
}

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

type Typed = { type: string };

/** A column is a row of its table's card. A metric that only a project contains has its own card. */
export function isRow(
  resource: Typed,
  parent: Typed | null | undefined,
  vocabulary: Vocabulary,
): boolean {
  return (
    vocabulary.isField(resource.type) && !!parent && familyOf(parent.type).family !== 'container'
  );
}
