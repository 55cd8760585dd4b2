import { UserError } from '../model/errors';
import type { ApiClient } from './ApiClient';
import { gql, type ResultOf, type VariablesOf } from './gql';
import { type Effect, EFFECT, toEffect } from './impact';
import { everyPage, type Page } from './paging';

const CHANGE = gql(
  `fragment BreakingChange on BreakingChange { uri type parentUri change from to }`,
);

// The server judges the run again for each request, so one request reads a page of all three lists.
const VERDICT = gql(
  `query Verdict($id: ID!, $eql: String, $changes: Int!, $affected: Int!, $failing: Int!,
                 $afterChanges: String, $afterAffected: String, $afterFailing: String) {
    run(id: $id) {
      verdict(eql: $eql) {
        outcome
        changes(first: $changes, after: $afterChanges) {
          items: nodes { ...BreakingChange }
          pageInfo { hasNextPage endCursor }
        }
        impact {
          affected(first: $affected, after: $afterAffected) {
            items: edges { ...Effect }
            pageInfo { hasNextPage endCursor }
          }
        }
        failing(first: $failing, after: $afterFailing) {
          items: edges { node { uri } }
          pageInfo { hasNextPage endCursor }
        }
      }
    }
  }`,
  CHANGE,
  EFFECT,
);

const PAGE_SIZES = { changes: 5_000, affected: 2_000, failing: 5_000 };

type Change = ResultOf<typeof CHANGE>;
type Result = NonNullable<ResultOf<typeof VERDICT>['run']>['verdict'];

/** The whole of `Run.verdict`, as `--format json` prints it. */
export interface Verdict {
  passed: boolean;
  /** In EQL. Without one, whatever is affected fails the gate. */
  filter: string | null;
  changes: (Pick<Change, 'uri' | 'type' | 'change'> & Optional<'parent' | 'from' | 'to'>)[];
  /** Those that fail the gate come first. */
  affected: (Effect & { failsGate: boolean })[];
}

type Optional<Name extends string> = Partial<Record<Name, string>>;

/** Returns the server's judgement of a dry run, with every page of its lists. */
export async function loadVerdict(client: ApiClient, id: string, eql?: string): Promise<Verdict> {
  const load = async (pages: Partial<VariablesOf<typeof VERDICT>>): Promise<Result> => {
    const variables = { id, eql, changes: 0, affected: 0, failing: 0, ...pages };
    const { run } = await client.request(VERDICT, variables);
    if (!run) throw new UserError(`There is no run ${id}.`, 'NOT_FOUND');
    return run.verdict;
  };
  const first = await load(PAGE_SIZES);
  const all = <Item>(
    list: (result: Result) => Page<Item>,
    next: (after: string) => Parameters<typeof load>[0],
  ): Promise<Item[]> => everyPage(async (after) => list(after ? await load(next(after)) : first));

  const changes = await all(
    (it) => it.changes,
    (afterChanges) => ({ changes: PAGE_SIZES.changes, afterChanges }),
  );
  const affected = await all(
    (it) => it.impact.affected,
    (afterAffected) => ({ affected: PAGE_SIZES.affected, afterAffected }),
  );
  const failing = await all(
    (it) => it.failing,
    (afterFailing) => ({ failing: PAGE_SIZES.failing, afterFailing }),
  );
  const failingUris = new Set(failing.map(({ node }) => node.uri));
  return {
    passed: first.outcome === 'PASSED',
    filter: eql ?? null,
    changes: changes.map(({ uri, type, parentUri, change, from, to }) => ({
      uri,
      type,
      parent: parentUri ?? undefined,
      change,
      from: from ?? undefined,
      to: to ?? undefined,
    })),
    affected: affected
      .map((edge) => ({ ...toEffect(edge), failsGate: failingUris.has(edge.node.uri) }))
      .sort((a, b) => Number(b.failsGate) - Number(a.failsGate)),
  };
}

const PROBE = gql(`query HasVerdicts {
  __typename
  run(id: 1) @skip(if: true) { verdict { outcome } }
}`);

/** Throws, with the remedy, if the server is too old to judge a dry run. The first release is. */
export async function requireVerdicts(client: ApiClient): Promise<void> {
  await client.request(PROBE);
}
