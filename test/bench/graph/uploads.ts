import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { request } from 'undici';
import { observe } from '../../support/observe';
import type { Subject } from './Subject';
import { percentile, timeOnce } from './timing';

/** The first upload, with a small read of other data every 50 ms before it and during it. */
export async function first(subject: Subject) {
  await subject.server.upload(
    'small',
    Array.from({ length: 100 }, (_, i) => link(i)),
  );
  const read = async () => {
    const { resource } = await subject.query(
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
  const created = subject.answers.records.observations;
  const upload = timeFile(subject, 'stack', subject.files.observations, '&snapshot', { created });
  return { idleRead, busyRead: await p95During(upload), firstUpload: await upload };
}

export function same(subject: Subject, options: string) {
  const unchanged = subject.answers.records.observations;
  return timeFile(subject, 'stack', subject.files.observations, options, { unchanged });
}

export function revised(subject: Subject) {
  const { observations, revised: updated } = subject.answers.records;
  const expected = { updated, unchanged: observations - updated };
  return timeFile(subject, 'stack', subject.files.revised, '&snapshot', expected);
}

export function usage(subject: Subject) {
  const created = subject.answers.records.usage;
  return timeFile(subject, 'usage', subject.files.usage, '', { created });
}

/** Each call changes a description and moves an edge. */
export function oneChange(subject: Subject) {
  return eachVersion(subject, (version) =>
    link(99, { description: `Version ${version}` }, version % 2),
  );
}

/** Each call changes only a description, which is enough for a new revision. */
export function newRevision(subject: Subject) {
  return eachVersion(subject, (version) => link(98, { description: `Version ${version}` }));
}

function eachVersion({ server }: Subject, observation: (version: number) => unknown) {
  let version = 0;
  return async () =>
    assert.equal((await server.upload('small', [observation(version++)])).updated, 1);
}

/** One job of the chain that makes the source `small`. */
function link(i: number, properties = {}, from = i + 1) {
  return observe(`small.${i}`, 'job', properties, { upstream: [`small.${from}`] });
}

function timeFile(
  { server }: Subject,
  source: string,
  file: string,
  options: string,
  expected: object,
) {
  return timeOnce(async () => {
    const url = `${server.url}/v1/sources/${source}/runs?openProperties${options}`;
    const response = await request(url, {
      method: 'POST',
      body: createReadStream(file),
      headersTimeout: 0,
    });
    const report = (await response.body.json()) as object;
    assert.deepEqual(report, { ...report, status: 'SUCCEEDED', invalid: 0, ...expected });
  });
}
