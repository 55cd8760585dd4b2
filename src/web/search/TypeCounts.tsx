import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { gql, type ResultOf } from '../../client/gql';
import { useVocabulary } from '../client/Vocabulary';
import { ResourceIcon } from '../parts/ResourceIcon';
import { address, useParams } from '../shell/address';

export const COUNT = gql(`fragment Count on Count { value count }`);

type Count = ResultOf<typeof COUNT>;

interface Props {
  counts: Count[];
  /** Those listed until a type is picked. Left out, all. */
  usualTypes?: string[];
}

export function TypeCounts({ counts, usualTypes }: Props): ReactNode {
  const params = useParams();
  const vocabulary = useVocabulary();
  const usual = counts.filter(({ value }) => usualTypes?.includes(value!) ?? true);
  const entry = (type: string | undefined, label: string, count: number): ReactNode => (
    <Link key={type} href={address('/', { ...params, type })} aria-current={type === params.type}>
      {type && <ResourceIcon type={type} />}
      <span>{label}</span>
      <span className="number muted">{count.toLocaleString()}</span>
    </Link>
  );
  return (
    <nav aria-label="Types" className="side-list">
      {entry(
        undefined,
        usualTypes ? 'All but fields' : 'All',
        usual.reduce((sum, { count }) => sum + count, 0),
      )}
      {counts.map(({ value, count }) => entry(value!, vocabulary.label(value!), count))}
    </nav>
  );
}
