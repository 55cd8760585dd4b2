import { readFileSync } from 'node:fs';
import type { TestServer } from '../../support/TestServer';
import { askGraphql } from './askGraphql';
import type { Dataset } from './prepareDataset';

/** A real server that is reached over HTTP, with what it is sent and what it must answer. */
export class Subject {
  readonly scale: number;
  readonly files: Dataset['files'];
  readonly answers: Dataset['answers'];

  constructor(
    readonly server: TestServer,
    dataset: Dataset,
  ) {
    this.scale = dataset.scale;
    this.files = dataset.files;
    this.answers = dataset.answers;
  }

  query(query: string) {
    return askGraphql(this.server.url, query);
  }

  /** Checks a query's answer, and returns the work to time. */
  async checked(query: string, check: (data) => void) {
    check(await this.query(query));
    return () => this.query(query);
  }

  /** Linux only. */
  peakMegabytes() {
    const status = readFileSync(`/proc/${this.server.process.child.pid}/status`, 'utf8');
    return Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024;
  }
}
