import type { ReactNode } from 'react';
import { SUMMARY } from '../client/Summary';
import { useQuery } from '../client/useQuery';
import { useVocabulary } from '../client/Vocabulary';
import { Loaded } from '../parts/Loaded';
import { Section } from '../parts/Section';
import { type Code, CodeSection } from './CodeSection';
import { type Column, ColumnsSection } from './ColumnsSection';
import { type Facts, FactList } from './FactList';
import { MembershipSection } from './MembershipSection';
import { RelatedSection } from './RelatedSection';
import { UsageSection } from './UsageSection';

const DETAILS = `
  query Details($uri: String!, $asOf: DateTime, $otherTypes: [String!]) {
    resource(uri: $uri, asOf: $asOf) {
      uri description rawCode qualifiedCode properties owners firstObserved lastObserved
      sources { name }
      definers { ...Summary }
      definer { name rawCode qualifiedCode }
      columns { name nativeDataType resource { uri description } }
      children(types: $otherTypes, first: 0) { totalCount }
      defines(first: 0) { totalCount }
      members(first: 0) { totalCount }
      groups(first: 0) { totalCount }
      users(first: 0) { totalCount }
      uses(first: 0) { totalCount }
    }
  }
  ${SUMMARY}`;

type Relation = 'children' | 'defines' | 'members' | 'groups' | 'users' | 'uses';

interface Details extends Facts, Code, Record<Relation, { totalCount: number }> {
  description: string | null;
  definer: (Code & { name: string }) | null;
  columns: Column[];
}

export function DetailsTab(subject: { uri: string; asOf?: string }): ReactNode {
  const { otherTypes } = useVocabulary();
  const answer = useQuery<{ resource: Details | null }>(DETAILS, { ...subject, otherTypes });
  return (
    <Loaded answer={answer}>
      {({ resource }) => {
        if (!resource) return null;
        const count = (relation: Relation): number => resource[relation].totalCount;
        const has = (relation: Relation): boolean => count(relation) > 0;
        return (
          <div className="page with-aside short-tables">
            <div>
              <Section title="Description">
                <p className="prose">
                  {resource.description ?? <span className="muted">No source describes it.</span>}
                </p>
              </Section>
              <ColumnsSection {...subject} columns={resource.columns} />
              {resource.definer && !resource.rawCode && !resource.qualifiedCode ? (
                <CodeSection
                  title={`Code of its definer, ${resource.definer.name}`}
                  code={resource.definer}
                />
              ) : (
                <CodeSection title="Code" code={resource} />
              )}
              {has('children') && (
                <RelatedSection
                  {...subject}
                  relation="children"
                  count={count('children')}
                  types={otherTypes}
                />
              )}
              {has('defines') && (
                <RelatedSection {...subject} relation="defines" count={count('defines')} />
              )}
              {has('members') && <MembershipSection {...subject} relation="members" />}
              {has('groups') && <MembershipSection {...subject} relation="groups" />}
              {has('uses') && <UsageSection {...subject} relation="uses" />}
            </div>
            <aside>
              <FactList facts={resource} />
              {has('users') && <UsageSection {...subject} relation="users" />}
            </aside>
          </div>
        );
      }}
    </Loaded>
  );
}
