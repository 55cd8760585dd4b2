import type { ReactNode } from 'react';
import { gql } from '../../client/gql';
import { useQuery } from '../client/useQuery';
import { useVocabulary } from '../client/Vocabulary';
import { Loaded } from '../parts/Loaded';
import { useParams } from '../shell/address';
import { useTitle } from '../shell/useTitle';
import { Welcome } from '../shell/Welcome';
import { EqlFault } from './EqlFault';
import { EqlExamples } from './EqlExamples';
import { Results } from './Results';
import { SearchBox } from './SearchBox';
import { COUNT, TypeCounts } from './TypeCounts';
import './search.css';

const COUNTS = gql(
  `query Counts($search: String, $eql: String) {
    resources(search: $search, eql: $eql, first: 0) {
      countsBy(property: "type") { ...Count }
    }
  }`,
  COUNT,
);

export function SearchPage(): ReactNode {
  const { q, mode, type } = useParams();
  const { otherTypes } = useVocabulary();
  const text = q?.trim() ? q : undefined;
  const filter = mode === 'eql' ? { eql: text } : { search: text };
  const answer = useQuery(COUNTS, filter, {
    keepPreviousData: true,
  });
  useTitle(text ?? 'Search');

  if (!text && !answer.isLoading && answer.data?.resources.countsBy.length === 0)
    return <Welcome />;
  // Fields outnumber all else, so a plain listing leaves them to their own types.
  const usualTypes = text ? undefined : otherTypes;
  return (
    <div className="page search">
      <SearchBox />
      {mode === 'eql' && !text && <EqlExamples />}
      {text && answer.error?.extensions.column ? (
        <EqlFault eql={text} error={answer.error} />
      ) : (
        <Loaded answer={answer}>
          {({ resources }) => (
            <div className="with-side-list">
              <TypeCounts counts={resources.countsBy} usualTypes={usualTypes} />
              <div>
                <Results {...filter} types={type ? [type] : usualTypes} />
              </div>
            </div>
          )}
        </Loaded>
      )}
    </div>
  );
}
