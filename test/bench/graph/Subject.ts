import assert from 'node:assert/strict';
import { createReadStream, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { request } from 'undici';
import { observe } from '../../support/observe';
import type { TestServer } from '../../support/TestServer';
import type { Graph } from './generateGraph';
import { percentile, timeOnce } from './timing';
import type { Files } from './writeFiles';

export const NESTED_EQL =
  'type = "table" and has upstream(tags = "refund", 1) and ' +
  'has downstream(type = "looker_dashboard" and has user(true, -7d))';

/** The work that is measured on a real server over HTTP. Each `prepare…` checks the answer first. */
export class Subject {
  /** The tables in the order of a listing. */
  readonly listed: number[];

  constructor(
    readonly server: TestServer,
    readonly graph: Graph,
    readonly files: Files,
  ) {
    this.listed = graph.tables.toSorted((a, b) => (this.uri(a) < this.uri(b) ? -1 : 1));
  }

  uri(id: number) {
    return this.graph.nodes[id].uri;
  }

  async query(query: string, variables = {}) {
    return askGraphql(this.server.url, query, variables);
  }

  async upload(source: string, file: string, options: string, expected: object) {
    const url = `${this.server.url}/v1/sources/${source}/runs?openProperties${options}`;
    const response = await request(url, {
      method: 'POST',
      body: createReadStream(file),
      headersTimeout: 0,
    });
    const report = (await response.body.json()) as object;
    assert.deepEqual(report, { ...report, status: 'SUCCEEDED', invalid: 0, ...expected });
  }

  /** The first upload, with a small read of other data every 50 ms before it and during it. */
  async firstUpload() {
    const chain = (i: number) => observe(`small.${i}`, 'job', {}, { upstream: [`small.${i + 1}`] });
    await this.server.upload(
      'small',
      Array.from({ length: 100 }, (_, i) => chain(i)),
    );
    const read = async () => {
      const { resource } = await this.query(
        '{ resource(uri: "small.5") { name upstream(depth: 2) { nodes { name } } } }',
      );
      assert.equal(resource.upstream.nodes.length, 2);
    };
    const p95During = async (work: Promise<unknown>) => {
      let done = false;
      work.finally(() => (done = true)).catch(() => {});
      const times = [];
      for (; !done; await setTimeout(50)) times.push(await timeOnce(read));
      return percentile(times, 95);
    };
    for (let i = 0; i < 500; i++) await read();
    const idleRead = await p95During(setTimeout(8_000));
    const created = this.graph.nodes.length;
    const upload = timeOnce(() =>
      this.upload('stack', this.files.observations, '&snapshot', { created }),
    );
    return { idleRead, busyRead: await p95During(upload), firstUpload: await upload };
  }

  sameUpload(options: string) {
    const unchanged = this.graph.nodes.length;
    return timeOnce(() => this.upload('stack', this.files.observations, options, { unchanged }));
  }

  async prepareHub() {
    const expected = this.graph.downstream(this.graph.hub);
    const depths = new Map([...expected].map(([id, depth]) => [this.uri(id), depth]));
    return this.checked(
      `{ resource(uri: "${this.uri(this.graph.hub)}") {
        downstream(depth: -1) { totalCount edges { depth node { uri name } } } } }`,
      ({ resource: { downstream } }) => {
        assert.equal(downstream.totalCount, expected.size);
        assert.deepEqual(
          downstream.edges.map((it) => it.depth),
          [...expected.values()].slice(0, 100),
        );
        for (const { depth, node } of downstream.edges) assert.equal(depth, depths.get(node.uri));
      },
    );
  }

  prepareDashboard() {
    const list = '{ nodes { uri name } }';
    return this.checked(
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
          this.dashboardAnswer(),
        ),
    );
  }

  dashboardAnswer() {
    const { nodes, usage, downstream } = this.graph;
    return this.listed
      .slice(0, 100)
      .map((id) => [
        this.uri(nodes[id].parent),
        nodes[id].upstream?.length ?? 0,
        Math.min(100, downstream(id, 1).size),
        usage.filter((it) => it.resource === id).length,
      ]);
  }

  prepareCounts() {
    return this.checked(
      '{ resources(types: ["table"]) { nodes { downstream(depth: -1, first: 0) { totalCount } } } }',
      ({ resources }) =>
        assert.deepEqual(
          resources.nodes.map((it) => it.downstream.totalCount),
          this.countsAnswer(),
        ),
    );
  }

  countsAnswer() {
    return this.listed.slice(0, 100).map((id) => this.graph.downstream(id).size);
  }

  prepareEql() {
    return this.checked(
      `{ resources(eql: ${JSON.stringify(NESTED_EQL)}) { totalCount nodes { uri name } } }`,
      ({ resources }) => {
        const expected = this.eqlAnswer();
        assert.equal(resources.totalCount, expected.length);
        assert.deepEqual(
          resources.nodes.map((it) => it.uri),
          expected.slice(0, 100),
        );
      },
    );
  }

  eqlAnswer() {
    const { nodes, usage } = this.graph;
    const opened = usage.filter(
      (it) => it.daysAgo < 7 && nodes[it.resource].type === 'looker_dashboard',
    );
    const feeding = new Set(opened.flatMap((it) => nodes[it.resource].upstream));
    for (const id of feeding) for (const from of nodes[id].upstream ?? []) feeding.add(from);
    const isRefund = (id: number) => nodes[id].name.startsWith('refund_');
    return this.listed
      .filter((id) => feeding.has(id) && nodes[id].upstream?.some(isRefund))
      .map((id) => this.uri(id));
  }

  /** A table's name with two letters swapped. */
  prepareSearch() {
    const { name, uri } = this.graph.nodes[this.listed[7]];
    const typo = name.slice(0, 2) + name[3] + name[2] + name.slice(4);
    return this.checked(
      `{ resources(search: "${typo}", first: 20) { nodes { uri } } }`,
      ({ resources }) => assert.equal(resources.nodes[0].uri, uri),
    );
  }

  /** Two hops up from a table of the last layer. */
  prepareSmallWalk() {
    const { nodes, tables } = this.graph;
    const direct = nodes[tables.at(-1)].upstream;
    const expected = new Set([...direct, ...direct.flatMap((id) => nodes[id].upstream ?? [])]);
    return this.checked(
      `{ resource(uri: "${this.uri(tables.at(-1))}") { upstream(depth: 2) { nodes { uri name } } } }`,
      ({ resource }) => assert.equal(resource.upstream.nodes.length, expected.size),
    );
  }

  /** Nine tenths of the way through the tables. */
  async prepareDeepPage() {
    const skipped = Math.floor(this.listed.length * 0.9);
    let after = null;
    for (let left = skipped; left > 0; left -= 10_000) {
      const page = `resources(types: ["table"], first: ${Math.min(left, 10_000)}, after: ${JSON.stringify(after)})`;
      after = (await this.query(`{ ${page} { pageInfo { endCursor } } }`)).resources.pageInfo
        .endCursor;
    }
    return this.checked(
      `{ resources(types: ["table"], after: "${after}") { nodes { uri name } } }`,
      ({ resources }) => assert.equal(resources.nodes[0].uri, this.uri(this.listed[skipped])),
    );
  }

  /** Each call changes a description and moves an edge. */
  prepareOneChange() {
    let version = 0;
    return async () => {
      const upstream = [`small.${version++ % 2}`];
      const observation = observe(
        'small.99',
        'job',
        { description: `Version ${version}` },
        { upstream },
      );
      assert.equal((await this.server.upload('small', [observation])).updated, 1);
    };
  }

  /** Linux only. */
  peakMegabytes() {
    const status = readFileSync(`/proc/${this.server.process.child.pid}/status`, 'utf8');
    return Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024;
  }

  private async checked(query: string, check: (data) => void) {
    check(await this.query(query));
    return () => this.query(query);
  }
}

export async function askGraphql(url: string, query: string, variables = {}) {
  const headers = { 'content-type': 'application/json' };
  const body = JSON.stringify({ query, variables });
  const response = await request(`${url}/graphql`, { method: 'POST', headers, body });
  const { data, errors } = JSON.parse(await response.body.text());
  assert.equal(errors, undefined);
  return data;
}
