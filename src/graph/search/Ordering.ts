import { hash } from 'node:crypto';
import { z } from 'zod';
import { join, raw, sql, type Sql } from '../../db/sql';
import { toStorable } from '../../model/storableText';
import { Pager } from '../paging';

/** One step of an order, for a row named `resource`. It is never NULL. */
export interface SortKey {
  value: Sql;
  type: 'int' | 'numeric' | 'text';
  descending?: boolean;
}

const IN_CURSOR = {
  int: z.string().regex(/^-?\d{1,9}$/),
  numeric: z.string().regex(/^-?\d{1,400}(\.\d{1,400})?$/),
  text: z.string().overwrite(toStorable),
};

/** A total order, with the cursors that continue it. Its keys are columns named `sort_0` onward. */
export class Ordering {
  readonly pager: Pager<string[]>;
  readonly columns: Sql;
  readonly orderBy: Sql;
  /** A row's keys as a cursor holds them. */
  readonly position: Sql;

  /** `request` is whatever tells this order from another, whose cursors it must refuse. */
  constructor(
    private readonly keys: SortKey[],
    request: unknown,
  ) {
    const list = `resources ${hash('sha256', JSON.stringify(request)).slice(0, 8)}`;
    const position = z.tuple(keys.map(({ type }) => IN_CURSOR[type]) as [z.ZodString]);
    this.pager = new Pager<string[]>(list, position);
    this.columns = join(keys.map(({ value }, i) => sql`${value} AS ${column(i)}`));
    this.orderBy = join(
      keys.map((key, i) => sql`${column(i)} ${raw(key.descending ? 'DESC' : '')}`),
    );
    this.position = sql`ARRAY[${join(keys.map((_, i) => sql`${column(i)}::text`))}]`;
  }

  /** The condition that a row comes after a position, in a form that can start an index scan. */
  after(position: string[] | undefined): Sql {
    if (!position) return sql`true`;
    return this.keys.reduceRight(
      (laterKeys, { type, descending }, i) => {
        const [beyond, value] = [descending ? '<' : '>', sql`${position[i]}::${raw(type)}`];
        return sql`${column(i)} ${raw(`${beyond}=`)} ${value}
          AND (${column(i)} ${raw(beyond)} ${value} OR ${laterKeys})`;
      },
      sql`false`,
    );
  }
}

function column(index: number): Sql {
  return raw(`sort_${index}`);
}
