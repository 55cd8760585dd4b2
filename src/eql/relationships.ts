import type { EdgeKind } from '../model/records';

/** Links run from parent to child, from user to what was used, and as edges do. */
export type LinkKind = EdgeKind | 'containment' | 'usage';

export interface Relationship {
  link: LinkKind;
  forward: boolean;
}

/** For `has R(p)`, the way from what satisfies p to what the test is true of. */
export const RELATIONSHIPS = new Map<string, Relationship>([
  ['upstream', { link: 'lineage', forward: true }],
  ['downstream', { link: 'lineage', forward: false }],
  ['upstream_fields', { link: 'field', forward: true }],
  ['downstream_fields', { link: 'field', forward: false }],
  ['parent', { link: 'containment', forward: true }],
  ['child', { link: 'containment', forward: false }],
  ['definer', { link: 'definition', forward: true }],
  ['defined', { link: 'definition', forward: false }],
  ['user', { link: 'usage', forward: true }],
  ['used', { link: 'usage', forward: false }],
  ['member', { link: 'membership', forward: true }],
  ['group', { link: 'membership', forward: false }],
]);

export function isTransitive({ link }: Relationship): boolean {
  return link !== 'definition' && link !== 'usage';
}
