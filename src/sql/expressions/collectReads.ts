import type { Dialect } from '../dialects';
import { star } from '../syntax/build';
import type { Expression, Name } from '../syntax/tree';
import type { Fragment } from './Fragment';
import type { Node } from './polyglot';

/** Adds what a node of the parser's tree reads to the expression. False if a part was left unparsed. */
export function collectReads(
  root: Node,
  expression: Expression,
  fragment: Fragment,
  dialect: Dialect,
): boolean {
  const { reads } = expression;
  let isWhole = true;
  const namesOf = (dotted?: Node): Name[] =>
    dotted ? dotted.name.split('.').map((name: string) => fragment.nameOf({ name })) : [];

  /** `bound` holds the parameters of the lambdas around the node, in lower case. */
  function visit(node: Node | undefined, bound: string[]): void {
    if (typeof node !== 'object' || node === null) return;
    if (Array.isArray(node)) return node.forEach((child) => visit(child, bound));
    const bind = (names: Node[]): string[] => [
      ...bound,
      ...names.map((it) => fragment.nameOf(it).text.toLowerCase()),
    ];

    const path = pathOf(node)?.map((identifier) => fragment.nameOf(identifier));
    if (path) {
      const [first] = path;
      if (first.kind === 'variable' || bound.includes(first.text.toLowerCase())) return;
      reads.push({ kind: 'column', path });
    } else if (node.star && node.star !== true) {
      reads.push({ ...star(-1, namesOf(node.star.table)), except: node.star.except?.map(namesOf) });
    } else if (node.lambda) {
      visit(node.lambda.body, bind(node.lambda.parameters));
    } else if (node.comprehension) {
      const { this: element, expression: variable, iterator, condition } = node.comprehension;
      visit(iterator, bound);
      visit([element, condition], bind(pathOf(variable) ?? []));
    } else if (node.method_call) {
      visit(node.method_call.args, bound);
      if (isReceiver(node.method_call, dialect)) visit(node.method_call.this, bound);
    } else if (node.function) {
      visit(valueArguments(node.function, dialect), bound);
    } else if (node.property_e_q) {
      visit(node.property_e_q.right, bound);
    } else if (node.normalize) {
      visit(node.normalize.this, bound);
    } else if (node.raw || node.command || node.right?.star) {
      isWhole = false;
    } else if (!node.next_value_for && !node.literal) {
      if (node.window_name) reads.push({ kind: 'window', name: fragment.nameOf(node.window_name) });
      if (node.window_function || node.within_group || 'filter' in node)
        expression.aggregates = true;
      for (const key in node) visit(node[key], bound);
    }
  }
  visit(root, []);
  return isWhole;
}

/** The identifiers of `a.b.c`, if the node is such a path. */
export function pathOf(node: Node): Node[] | undefined {
  if (node.column?.name)
    return node.column.table ? [node.column.table, node.column.name] : [node.column.name];
  const start = node.dot && pathOf(node.dot.this);
  return start && [...start, node.dot.field];
}

/** In `a.f(b)`, whether `a` is a value with the method `f`, and not the schema of a function. */
function isReceiver(call: Node, dialect: Dialect): boolean {
  if (!pathOf(call.this)) return true;
  if (dialect === 'tsql') return /^(value|query|exist|ST[A-Z]\w+|ToString)$/.test(call.method.name);
  return dialect === 'duckdb' && pathOf(call.this)![0].name !== 'main';
}

const UNIT_FIRST =
  /^(date|time|timestamp)_?(add|diff|diff_big|part|name|trunc|bucket)$|^get_format$/i;
const UNIT_LAST = /^(date|datetime|time|timestamp)_(diff|trunc)$|^(last_day|normalize\w*)$/i;
const UNIT =
  /^((iso)?(year|week)|quarter|month|day(of\w+)?|weekday|hour|minute|(milli|micro|nano)?second)s?$|^(yy(yy)?|qq|mm|dd|wk|hh|mi|ss|ms|[dmsy]|date|time|datetime|nfk?[cd]|epoch\w*)$/i;

/** These quote their units, so a bare `day` in a call is a column. */
const QUOTES_UNITS: Dialect[] = ['duckdb', 'oracle', 'postgres', 'sqlite', 'trino'];

/** A call's arguments, without the bare words that the parser takes for columns and are not. */
function valueArguments({ name, args }: Node, dialect: Dialect): Node[] {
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
