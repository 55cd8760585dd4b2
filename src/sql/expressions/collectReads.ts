import type { Dialect } from '../dialects';
import { star } from '../syntax/build';
import type { Expression, Name } from '../syntax/tree';
import type { Fragment } from './Fragment';
import type { Node } from './polyglot';
import { valueArguments } from './valueArguments';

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
