import type { FileRecord } from '../../connectors/files/FileRecord';
import { readJsonRecords } from '../../connectors/files/readJsonRecords';
import { nameOf } from '../../connectors/files/readText';
import { UserError } from '../../model/errors';
import type { Problem } from '../../model/records';
import { readUsageCsv } from './readUsageCsv';

export interface ReadingOptions {
  encoding?: string;
  snapshot?: boolean;
  force?: boolean;
}

const PIECE_CHARACTERS = 64_000;

/** Several files as one stream of JSON Lines, which remembers where each record came from. */
export class UploadBody {
  private readonly files: { name: string; firstIndex: number }[] = [];
  /** By position in the upload: the record's line in its own file, or 0 for an array's item. */
  private readonly lines: number[] = [];
  private readonly faults = new Map<number, string>();

  constructor(
    private readonly paths: string[],
    private readonly options: ReadingOptions,
    /** What messages call an item of an array. Only records can also come as CSV. */
    private readonly item: 'record' | 'event' = 'record',
  ) {}

  get recordsRead(): number {
    return this.lines.length;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    let piece = '';
    for (const path of this.paths) {
      const isCsv = this.item === 'record' && /\.[ct]sv(\.gz)?$/i.test(path);
      const read = isCsv ? readUsageCsv : readJsonRecords;
      this.files.push({ name: nameOf(path), firstIndex: this.lines.length });
      for await (const record of read(path, this.options.encoding)) {
        piece += `${this.toLine(record)}\n`;
        if (piece.length < PIECE_CHARACTERS) continue;
        yield piece;
        piece = '';
      }
      this.checkNotEmpty();
    }
    yield piece;
  }

  /** The server knows a record only by its place in the stream. The user wants the file's. */
  locate(problem: Problem): Problem {
    const { index } = problem;
    if (index == null) return problem;
    const cause = this.faults.get(index) ?? problem.message.replace(/^Line \d+: /, '');
    const line = this.lines[index] || undefined;
    return { ...problem, line, message: `${this.placeOf(index)}: ${cause}` };
  }

  /** A failed export leaves an empty file. Beside others, it would slip past the server's guard. */
  private checkNotEmpty(): void {
    const { name, firstIndex } = this.files.at(-1)!;
    const { snapshot, force } = this.options;
    if (!snapshot || force || this.paths.length === 1 || this.lines.length > firstIndex) return;
    throw new UserError(
      `There is no record in ${name}, so the snapshot may be incomplete. Nothing was changed. ` +
        'If that is intended, leave it out or use --force.',
    );
  }

  /** A broken line is sent as it is: the server must know of it, to hold a snapshot back. */
  private toLine({ value, text, line = 0, fault }: FileRecord): string {
    const index = this.lines.push(line) - 1;
    if (fault && !text) this.faults.set(index, fault);
    try {
      return text ?? JSON.stringify(value);
    } catch {
      throw new UserError(`${this.placeOf(index)} is nested too deeply.`, 'JSON_TOO_DEEP');
    }
  }

  private placeOf(index: number): string {
    const { name, firstIndex } = this.files.findLast((file) => file.firstIndex <= index)!;
    const line = this.lines[index];
    return line ? `${name}, line ${line}` : `${name}, ${this.item} ${index - firstIndex + 1}`;
  }
}
