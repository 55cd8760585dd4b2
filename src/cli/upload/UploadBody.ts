import { type FileRecord, readJsonRecords } from '../../connectors/kit/readJson';
import { nameOf } from '../../connectors/kit/readText';
import { UserError } from '../../model/errors';
import { atPlace, describePlace, PLACED_RECORDS_TYPE } from '../../model/places';
import type { Place, Problem } from '../../model/records';
import { type CsvOptions, readUsageCsv } from './readUsageCsv';

export interface ReadingOptions extends CsvOptions {
  snapshot?: boolean;
  force?: boolean;
}

const PIECE_CHARACTERS = 64_000;

/**
 * Several files as one stream of JSON Lines. If the server stores places, each record is sent with
 * its own. Otherwise the records go bare, and `locate` adds their places to the report.
 */
export class UploadBody {
  recordsRead = 0;
  private readonly files: { name: string; firstIndex: number }[] = [];
  /** By position in the upload: a bare record's line in its own file, or 0 for an array's item. */
  private readonly lines: number[] = [];
  private readonly faults = new Map<number, string>();

  constructor(
    private readonly paths: string[],
    private readonly options: ReadingOptions,
    readonly placed: boolean,
    /** What messages call an item of an array. Only records can also come as CSV. */
    private readonly noun: 'record' | 'event' = 'record',
  ) {}

  get contentType(): string {
    return this.placed ? PLACED_RECORDS_TYPE : 'application/jsonl';
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    let piece = '';
    try {
      for await (const line of this.readLines()) {
        piece += `${line}\n`;
        if (piece.length < PIECE_CHARACTERS) continue;
        yield piece;
        piece = '';
      }
    } catch (error) {
      if (!this.placed || !(error instanceof UserError)) throw error;
      // The server fails the run for this reason, and sends it back as its error.
      piece = `${JSON.stringify({ abort: error.message })}\n`;
    }
    yield piece;
  }

  /** The server knows a bare record only by its position in the stream. */
  locate = (problem: Problem): Problem => {
    const { index } = problem;
    if (index == null || index >= this.lines.length) return problem;
    const message = this.faults.get(index) ?? problem.message.replace(/^Line \d+: /, '');
    return atPlace({ ...problem, message }, this.placeOf(index, this.lines[index]), this.noun);
  };

  private async *readLines(): AsyncGenerator<string> {
    for (const path of this.paths) {
      const isCsv = this.noun === 'record' && /\.[ct]sv(\.gz)?$/i.test(path);
      const records = isCsv
        ? readUsageCsv(path, this.options)
        : readJsonRecords(path, this.options.encoding);
      this.files.push({ name: nameOf(path), firstIndex: this.recordsRead });
      for await (const record of records) {
        yield this.placed ? this.toPlacedLine(record) : this.toBareLine(record);
        this.recordsRead++;
      }
      this.checkNotEmpty();
    }
  }

  /** A failed export leaves an empty file. Beside others, it would slip past the server's guard. */
  private checkNotEmpty(): void {
    const { name, firstIndex } = this.files.at(-1)!;
    const { snapshot, force } = this.options;
    if (!snapshot || force || this.paths.length === 1 || this.recordsRead > firstIndex) return;
    throw new UserError(
      `There is no record in ${name}, so the snapshot may be incomplete. Nothing was changed. ` +
        'If that is intended, leave it out or use --force.',
    );
  }

  private toPlacedLine(record: FileRecord): string {
    const { fault, faultCode } = record;
    const place = this.placeOf(this.recordsRead, record.line);
    if (this.recordsRead > this.files.at(-1)!.firstIndex) place.file = undefined;
    if (fault) return JSON.stringify({ ...place, fault, faultCode });
    return `${JSON.stringify(place).slice(0, -1)},"value":${this.toJson(record)}}`;
  }

  /** A broken line is sent as it is: the server must know of it, to hold a snapshot back. */
  private toBareLine(record: FileRecord): string {
    this.lines.push(record.line ?? 0);
    if (record.fault && !record.text) this.faults.set(this.recordsRead, record.fault);
    return this.toJson(record);
  }

  private toJson({ value, text, line }: FileRecord): string {
    try {
      return text ?? JSON.stringify(value);
    } catch {
      const place = describePlace(this.placeOf(this.recordsRead, line), this.noun);
      throw new UserError(`${place} is nested too deeply.`, 'JSON_TOO_DEEP');
    }
  }

  private placeOf(index: number, line?: number): Place {
    const { name: file, firstIndex } = this.files.findLast((it) => it.firstIndex <= index)!;
    return line ? { file, line } : { file, item: index - firstIndex + 1 };
  }
}
