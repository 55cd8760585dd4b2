import type { Dialect } from '../dialects';
import type { Node } from './polyglot';

const UNIT_FIRST =
  /^(date|time|timestamp)_?(add|diff|diff_big|part|name|trunc|bucket)$|^get_format$/i;
const UNIT_LAST = /^(date|datetime|time|timestamp)_(diff|trunc)$|^(last_day|normalize\w*)$/i;
const UNIT =
  /^((iso)?(year|week)|quarter|month|day(of\w+)?|weekday|hour|minute|(milli|micro|nano)?second)s?$|^(yy(yy)?|qq|mm|dd|wk|hh|mi|ss|ms|[dmsy]|date|time|datetime|nfk?[cd]|epoch\w*)$/i;

/** These quote their units, so a bare `day` in a call is a column. */
const QUOTES_UNITS: Dialect[] = ['duckdb', 'oracle', 'postgres', 'sqlite', 'trino'];

/** A call's arguments, without the bare words that the parser takes for columns and are not. */
export function valueArguments({ name, args }: Node, dialect: Dialect): Node[] {
  const isWord = (node?: Node): boolean => !!node?.column && !node.column.table;
  const isUnit = (node?: Node): boolean =>
    UNIT.test(isWord(node) ? node!.column.name.name : (node?.function?.name ?? ''));

  if (dialect === 'bigquery') {
    const unit = /diff$/i.test(name) ? 2 : 1;
    return UNIT_LAST.test(name) && isUnit(args[unit]) ? args.toSpliced(unit, 1) : args;
  }
  if (dialect === 'mysql' && /^convert$/i.test(name)) return args.slice(0, 1);
  if (dialect === 'mysql' && /^values$/i.test(name) && isWord(args[0])) {
    return [{ column: { table: { name: 'excluded' }, name: args[0].column.name } }];
  }
  if (dialect === 'redshift' && /^convert$/i.test(name)) return args.slice(1);
  if (/^xmlelement$/i.test(name) && isWord(args[0])) return args.slice(1);

  // `datediff(day, other)` compares two columns, and `datediff(day, a, b)` counts days.
  const takesUnit = UNIT_FIRST.test(name) && args.length >= (/add|diff/i.test(name) ? 3 : 2);
  return takesUnit && isWord(args[0]) && isUnit(args[0]) && !QUOTES_UNITS.includes(dialect)
    ? args.slice(1)
    : args;
}
