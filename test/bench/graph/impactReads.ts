import assert from 'node:assert/strict';
import type { Ranked } from './Ranking';
import type { Subject } from './Subject';

const EFFECTS = 'totalCount edges { extent path { uri } node { uri name } } pageInfo { endCursor }';

export function ofHub(subject: Subject) {
  return firstPage(subject, subject.answers.hub.uri, subject.answers.impact);
}

export function ofColumn(subject: Subject) {
  return firstPage(subject, subject.answers.columnImpact.uri, subject.answers.columnImpact);
}

export async function laterPage(subject: Subject) {
  const { hub, impact: expected } = subject.answers;
  const page = (after: string | null) =>
    `{ impact(uris: ["${hub.uri}"]) { affected(after: ${JSON.stringify(after)}) { ${EFFECTS} } } }`;
  const first = (await subject.query(page(null))).impact.affected;
  return subject.checked(page(first.pageInfo.endCursor), ({ impact: { affected } }) =>
    expected.list.check(affected.totalCount, [...first.edges, ...affected.edges].map(ranked), 2),
  );
}

/** As the explorer asks. */
export function asItems(subject: Subject) {
  const { hub, impactItems: expected } = subject.answers;
  return subject.checked(
    `{ impact(uris: ["${hub.uri}"], days: 30) { countsByKind { value count }
      items(first: 100) { totalCount nodes {
        extent affectedFields owners uses userCount node { uri name type } path { name } } } } }`,
    ({ impact: { countsByKind, items } }) => {
      assert.deepEqual(byValue(countsByKind), expected.counts);
      expected.list.check(
        items.totalCount,
        items.nodes.map(({ node, uses }) => [node.uri, `${node.type} used ${uses}`]),
      );
    },
  );
}

function firstPage(subject: Subject, uri: string, expected: Subject['answers']['impact']) {
  return subject.checked(
    `{ impact(uris: ["${uri}"]) { countsByType { value count } affected { ${EFFECTS} } } }`,
    ({ impact: { countsByType, affected } }) => {
      assert.deepEqual(byValue(countsByType), expected.counts);
      expected.list.check(affected.totalCount, affected.edges.map(ranked));
    },
  );
}

/** An edge has no depth but the length of its path. */
function ranked({ extent, path, node }): Ranked {
  return [node.uri, `${extent} at ${path.length - 1}`];
}

function byValue(counts: { value: string; count: number }[]) {
  return Object.fromEntries(counts.map(({ value, count }) => [value, count]));
}
