import assert from 'node:assert/strict';
import type { Subject } from './Subject';

const NESTED_EQL =
  'type = "table" and has upstream(tags = "refund", 1) and ' +
  'has downstream(type = "looker_dashboard" and has user(true, -7d))';

/** In this graph a column reads only what its table reads, so both walks have one answer. */
export function walkFromHub(subject: Subject, walk: 'downstream' | 'dependents') {
  const { uri, downstream } = subject.answers.hub;
  return subject.checked(
    `{ resource(uri: "${uri}") { ${walk}(depth: -1) { totalCount edges { depth node { uri name } } } } }`,
    ({
      resource: {
        [walk]: { totalCount, edges },
      },
    }) =>
      downstream.check(
        totalCount,
        edges.map(({ node, depth }) => [node.uri, depth]),
      ),
  );
}

export function hasUpstream(subject: Subject) {
  const eql = `has upstream(uri = "${subject.answers.hub.uri}")`;
  return listing(subject, `eql: ${JSON.stringify(eql)}`, subject.answers.hasUpstream);
}

export function nestedEql(subject: Subject) {
  return listing(subject, `eql: ${JSON.stringify(NESTED_EQL)}`, subject.answers.eql);
}

export function broadSearch(subject: Subject, word: 'snowflake' | 'column') {
  return listing(subject, `search: "${word}", first: 20`, subject.answers.broadSearch[word]);
}

export function mostUsed(subject: Subject) {
  return subject.checked(
    `{ resources(types: ["table"], orderBy: [{ property: "uses_30d", descending: true }], first: 20) {
      nodes { uri name } } }`,
    ({ resources }) => assert.deepEqual(urisOf(resources), subject.answers.mostUsed),
  );
}

export function dashboard(subject: Subject) {
  const list = '{ nodes { uri name } }';
  return subject.checked(
    `{ resources(types: ["table"]) { nodes { uri name parent { uri name }
      upstream ${list} downstream ${list} users { edges { count node { uri name } } } } } }`,
    ({ resources }) =>
      assert.deepEqual(
        resources.nodes.map((it) => [
          it.parent.uri,
          it.upstream.nodes.length,
          it.downstream.nodes.length,
          it.users.edges.length,
        ]),
        subject.answers.dashboard,
      ),
  );
}

export function counts(subject: Subject) {
  return subject.checked(
    '{ resources(types: ["table"]) { nodes { downstream(depth: -1, first: 0) { totalCount } } } }',
    ({ resources }) =>
      assert.deepEqual(
        resources.nodes.map((it) => it.downstream.totalCount),
        subject.answers.counts,
      ),
  );
}

/** A table's name with two letters swapped. */
export function misspeltSearch(subject: Subject) {
  const { name, uri } = subject.answers.misspelt;
  const typo = name.slice(0, 2) + name[3] + name[2] + name.slice(4);
  return subject.checked(
    `{ resources(search: "${typo}", first: 20) { nodes { uri } } }`,
    ({ resources }) => assert.equal(resources.nodes[0].uri, uri),
  );
}

/** Two hops up from a table of the last layer. */
export function smallWalk(subject: Subject) {
  const { uri, total } = subject.answers.smallWalk;
  return subject.checked(
    `{ resource(uri: "${uri}") { upstream(depth: 2) { nodes { uri name } } } }`,
    ({ resource }) => assert.equal(resource.upstream.nodes.length, total),
  );
}

/** Nine tenths of the way through the tables. */
export async function deepPage(subject: Subject) {
  const { skipped, uri } = subject.answers.deepPage;
  let after = null;
  for (let left = skipped; left > 0; left -= 10_000) {
    const page = `resources(types: ["table"], first: ${Math.min(left, 10_000)}, after: ${JSON.stringify(after)})`;
    after = (await subject.query(`{ ${page} { pageInfo { endCursor } } }`)).resources.pageInfo
      .endCursor;
  }
  return subject.checked(
    `{ resources(types: ["table"], after: "${after}") { nodes { uri name } } }`,
    ({ resources }) => assert.equal(resources.nodes[0].uri, uri),
  );
}

function listing(subject: Subject, filter: string, expected: { total: number; uris: string[] }) {
  return subject.checked(
    `{ resources(${filter}) { totalCount nodes { uri name } } }`,
    ({ resources }) =>
      assert.deepEqual({ total: resources.totalCount, uris: urisOf(resources) }, expected),
  );
}

function urisOf({ nodes }: { nodes: { uri: string }[] }) {
  return nodes.map((it) => it.uri);
}
