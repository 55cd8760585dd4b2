import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { toIds } from '../walks/readPairs';

const LINE_BREAK = 10;

/** Texts, each with the places that have it. All is bytes, which lie outside the heap and are searched quickly. */
export class Postings {
  private constructor(
    /** Each between two line breaks. */
    private readonly texts: Buffer,
    /** For each text, where the line break after it stands, and where its places end. */
    private readonly textEnds: Int32Array,
    private readonly placeEnds: Int32Array,
    private readonly places: Buffer,
  ) {}

  /** `rows` selects a `text` without line breaks, and a `place` that is a smallint. */
  static async read(db: Queryable, rows: Sql): Promise<Postings> {
    const [{ texts, sizes, places }] = await db.query<Record<string, Buffer>>(sql`
      SELECT convert_to(E'\\n' || coalesce(string_agg(text || E'\\n', ''), ''), 'UTF8') AS texts,
             coalesce(string_agg(int4send(length(places)), ''), '') AS sizes,
             coalesce(string_agg(places, ''), '') AS places
      FROM (SELECT text, string_agg(int2send(place), '') AS places FROM (${rows}) AS it GROUP BY text) AS it`);
    let [textEnd, placeEnd] = [0, 0];
    const placeEnds = toIds(sizes).map((size) => (placeEnd += size));
    const textEnds = placeEnds.map(() => (textEnd = texts.indexOf(LINE_BREAK, textEnd + 1)));
    return new Postings(texts, textEnds, placeEnds, places);
  }

  /** Visits the places of each text that has a part, in which a line break stands for the text's start or end. */
  forEachWith(part: string, visit: (place: number) => void): void {
    const { texts, textEnds, placeEnds, places } = this;
    const bytes = Buffer.from(part);
    for (
      let at = texts.indexOf(bytes), index = 0;
      at >= 0;
      at = texts.indexOf(bytes, textEnds[index])
    ) {
      while (textEnds[index] <= at) index++;
      for (let i = placeEnds[index - 1] ?? 0; i < placeEnds[index]; i += 2) {
        visit((places[i] << 8) | places[i + 1]);
      }
    }
  }
}
