import { useMemo, useState } from 'react';
import useSWR from 'swr';
import { gql, type ResultOf, type VariablesOf } from '../../client/gql';
import { type Answer, request } from '../client/request';
import { useVocabulary } from '../client/Vocabulary';
import { CARD, type Direction, DIRECTIONS } from './Picture';

const NEIGHBOURS = gql(
  `query Neighbours(
    $uri: String!, $upstream: Int! = 0, $downstream: Int! = 0, $maxNodes: Int! = 500,
    $asOf: DateTime, $fieldTypes: [String!]
  ) {
    lineageGraph(
      uri: $uri, upstreamDepth: $upstream, downstreamDepth: $downstream, maxNodes: $maxNodes, asOf: $asOf
    ) {
      nodes { ...Card }
      links { upstream downstream }
    }
  }`,
  CARD,
);

const COLUMNS = gql(`
  query CardColumns($uri: String!, $asOf: DateTime) {
    resource(uri: $uri, asOf: $asOf) { columns { name nativeDataType resource { uri } } }
  }`);

export type Graph = NonNullable<ResultOf<typeof NEIGHBOURS>['lineageGraph']>;
export type Column = NonNullable<ResultOf<typeof COLUMNS>['resource']>['columns'][number];

export interface Start {
  root: string;
  /** -1 for all. */
  depth: number;
  asOf?: string;
}

/** What the user has opened since the first view. */
export interface Opened {
  graphs: Graph[];
  /** How many neighbours to show of a card. */
  limits: Record<Direction, Map<string, number>>;
  columns: Map<string, { all: Column[]; limit: number }>;
}

export interface Actions {
  showNeighbours(uri: string, direction: Direction, limit: number): void;
  showColumns(uri: string, limit: number): void;
}

const NOTHING: Opened = {
  graphs: [],
  limits: { upstream: new Map(), downstream: new Map() },
  columns: new Map(),
};

interface Exploration {
  /** Empty if the resource did not exist at that time. */
  firstView: Answer<Graph[]>;
  opened: Opened;
  actions: Actions;
  /** Of the last action. */
  error?: Error;
  busy: boolean;
}

export function useExploration({ root, depth, asOf }: Start): Exploration {
  const { fieldTypes } = useVocabulary();
  const [opened, setOpened] = useState(NOTHING);
  const [status, setStatus] = useState<{ busy: boolean; error?: Error }>({ busy: false });

  // A request for each direction, so that a hub on one side does not crowd out the other.
  const firstView = useSWR([NEIGHBOURS, root, depth, asOf], async () => {
    const sides = DIRECTIONS.map((side) =>
      readGraph({ uri: root, [side]: depth, asOf, fieldTypes }),
    );
    return (await Promise.all(sides)).flat();
  });

  const actions = useMemo((): Actions => {
    const track = (work: Promise<void>): void => {
      setStatus({ busy: true });
      work.then(
        () => setStatus({ busy: false }),
        (error) => setStatus({ busy: false, error }),
      );
    };
    return {
      showNeighbours(uri, direction, limit) {
        const add = (graphs: Graph[]): void =>
          setOpened((old) => ({
            ...old,
            graphs: [...old.graphs, ...graphs],
            limits: { ...old.limits, [direction]: new Map(old.limits[direction]).set(uri, limit) },
          }));
        track(readGraph({ uri, [direction]: 1, maxNodes: limit + 1, asOf, fieldTypes }).then(add));
      },
      showColumns(uri, limit) {
        const add = (all: Column[]): void =>
          setOpened((old) => ({ ...old, columns: new Map(old.columns).set(uri, { all, limit }) }));
        track(readColumns({ uri, asOf }).then(add));
      },
    };
  }, [asOf, fieldTypes]);

  return { firstView, opened, actions, ...status };
}

async function readGraph(variables: VariablesOf<typeof NEIGHBOURS>): Promise<Graph[]> {
  const { lineageGraph } = await request(NEIGHBOURS, variables);
  return lineageGraph ? [lineageGraph] : [];
}

async function readColumns(variables: VariablesOf<typeof COLUMNS>): Promise<Column[]> {
  const { resource } = await request(COLUMNS, variables);
  return resource?.columns ?? [];
}
