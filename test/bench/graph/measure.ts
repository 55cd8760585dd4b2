import { setTimeout } from 'node:timers/promises';
import { createServerDatabase, runSql } from '../../support/TestDatabase';
import { Refusal } from './askGraphql';
import * as impact from './impactReads';
import { dashboardByPostGraphile, hubByKuzu } from './programBaselines';
import * as reads from './reads';
import { nestedEqlBySql, plainSql } from './sqlBaselines';
import type { Subject } from './Subject';
import { median, percentile, timeOnce, type Work } from './timing';
import * as uploads from './uploads';

/** In milliseconds, but for `megabytes`. A read that the server refuses has Infinity. */
export type Figures = Record<string, number>;

export type Baselines = (subject: Subject) => Promise<Figures>;

/** One run, on a server whose database is empty. */
export async function measure(subject: Subject, baselines?: Baselines): Promise<Figures> {
  return {
    ...logged(await measureUploads(subject)),
    ...logged(await measureReads(subject)),
    ...(baselines && logged(await baselines(subject))),
    ...logged({
      revisedSnapshot: await uploads.revised(subject),
      megabytes: subject.peakMegabytes(),
    }),
  };
}

export function mediansOf(runs: Figures[]): Figures {
  const across = (name: string) => runs.map((it) => it[name]);
  return Object.fromEntries(
    Object.keys(runs[0]).map((name) => [name, percentile(across(name), 50)]),
  );
}

export function allBaselines(url: string): Baselines {
  return async (subject) => {
    const own = subject.server.database.url;
    return {
      eqlBySql: await nestedEqlBySql(own, subject),
      ...(await dashboardByPostGraphile(own, subject)),
      kuzu: await hubByKuzu(subject),
      ...(await inPlainDatabase(url, subject, { withCounts: true })),
    };
  };
}

export function copyAndCte(url: string): Baselines {
  return (subject) => inPlainDatabase(url, subject, { withCounts: false });
}

async function inPlainDatabase(url: string, subject: Subject, options: { withCounts: boolean }) {
  const plain = await createServerDatabase(url);
  return plainSql(plain.url, subject, options).finally(plain.drop);
}

async function measureUploads(subject: Subject) {
  const first = await uploads.first(subject);
  return {
    ...first,
    indexLoad: await timeOnce(() => letIndexesLoad(subject)),
    sameSnapshot: await uploads.same(subject, '&snapshot'),
    sameUpload: await uploads.same(subject, ''),
  };
}

async function measureReads(subject: Subject) {
  await uploads.usage(subject);
  // So that autovacuum or a checkpoint does not fall into one figure.
  const { url } = subject.server.database;
  if (url) for (const statement of ['VACUUM ANALYZE', 'CHECKPOINT']) await runSql(url, statement);
  await letIndexesLoad(subject);
  await setTimeout(2_000);
  // The server may keep an impact for as long as the revision stays.
  const afresh = uploads.newRevision(subject);
  return {
    hub: await timeRead(reads.walkFromHub(subject, 'downstream')),
    dashboard: await timeRead(reads.dashboard(subject)),
    counts: await timeRead(reads.counts(subject)),
    eql: await timeRead(reads.nestedEql(subject)),
    search: await timeRead(reads.misspeltSearch(subject)),
    smallWalk: await timeRead(reads.smallWalk(subject)),
    deepPage: await timeRead(reads.deepPage(subject)),
    hasUpstream: await timeRead(reads.hasUpstream(subject)),
    dependents: await timeRead(reads.walkFromHub(subject, 'dependents')),
    mostUsed: await timeRead(reads.mostUsed(subject)),
    searchSnowflake: await timeRead(reads.broadSearch(subject, 'snowflake')),
    searchColumn: await timeRead(reads.broadSearch(subject, 'column')),
    oneChange: await median(uploads.oneChange(subject)),
    impact: await timeRead(impact.ofHub(subject), afresh),
    impactLaterPage: await timeRead(impact.laterPage(subject)),
    impactItems: await timeRead(impact.asItems(subject), afresh),
    columnImpact: await timeRead(impact.ofColumn(subject), afresh),
  };
}

/** A wrong answer ends the benchmark. A read past the server's limits loses only its own figure. */
async function timeRead(checked: Promise<Work>, before?: Work) {
  try {
    return await median(await checked, before);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(`Refused: ${error.message}`);
    return Infinity;
  }
}

/** After a large upload, the server does that in the background. A search needs both, and sets it off. */
async function letIndexesLoad(subject: Subject) {
  await subject.query('{ resources(search: "small", first: 0) { pageInfo { hasPreviousPage } } }');
  const metrics = async () => (await subject.server.fetch('/metrics')).text();
  while (/index_loaded{.*} 0/.test(await metrics())) await setTimeout(100);
}

function logged(figures: Figures) {
  console.error(figures);
  return figures;
}
