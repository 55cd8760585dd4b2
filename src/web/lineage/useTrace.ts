import { useMemo, useState } from 'react';
import { gql, type ResultOf } from '../../client/gql';
import { type Answer, useQuery } from '../client/request';
import { useVocabulary } from '../client/Vocabulary';
import { CARD, type Card, type Direction, isRow } from './Picture';

const TRACE = gql(
  `query Trace($uri: String!, $maxNodes: Int!, $asOf: DateTime, $fieldTypes: [String!]) {
    lineageGraph(
      uri: $uri, fields: true, upstreamDepth: -1, downstreamDepth: -1, maxNodes: $maxNodes, asOf: $asOf
    ) {
      nodes { ...Card container: parent { ...Card } }
      links { upstream downstream clauses }
      truncated
    }
    resource(uri: $uri, asOf: $asOf) {
      upstreamFields(depth: -1, first: 0) { totalCount }
      downstreamFields(depth: -1, first: 0) { totalCount }
    }
  }`,
  CARD,
);

const FIRST_NODES = 60;

type Data = ResultOf<typeof TRACE>;
type Link = NonNullable<Data['lineageGraph']>['links'][number];

/** A field on the path, or a table or chart that uses one as a whole. */
export interface Step {
  resource: Card;
  /** The card that shows it: its container's if it is a row, else its own. */
  card: Card;
  isField: boolean;
}

export interface Trace {
  picked: Step;
  steps: Map<string, Step>;
  links: Link[];
  counts: Record<Direction, number>;
  /** How many steps are not drawn. */
  hidden: number;
  showMore(): void;
}

/** All that a column comes from and goes into. Null if there is no such column. */
export function useTrace(
  uri?: string,
  asOf?: string,
): { answer: Answer<Data>; trace: Trace | null } {
  const vocabulary = useVocabulary();
  const [widened, setWidened] = useState({ uri, maxNodes: FIRST_NODES });
  const maxNodes = widened.uri === uri ? widened.maxNodes : FIRST_NODES;
  const { fieldTypes } = vocabulary;
  const variables = uri ? { uri, maxNodes, asOf, fieldTypes } : null;
  const answer = useQuery(TRACE, variables, { keepPreviousData: true });
  const data = uri && !answer.error ? answer.data : undefined;

  const trace = useMemo(() => {
    if (!data?.lineageGraph || !data.resource) return null;
    const { nodes, links, truncated } = data.lineageGraph;
    const steps = nodes.map((resource): Step => ({
      resource,
      card: isRow(resource, resource.container, vocabulary) ? resource.container! : resource,
      isField: vocabulary.isField(resource.type),
    }));
    const upstream = data.resource.upstreamFields.totalCount;
    const downstream = data.resource.downstreamFields.totalCount;
    return {
      picked: steps[0],
      steps: new Map(steps.map((step) => [step.resource.uri, step])),
      links,
      counts: { upstream, downstream },
      hidden: truncated ? upstream + downstream + 1 - nodes.length : 0,
      showMore: () => setWidened({ uri: nodes[0].uri, maxNodes: nodes.length * 2 }),
    };
  }, [data, vocabulary]);
  return { answer, trace };
}
