/** The tables that the tests know. Any other has unknown columns. */
export const SCHEMAS = Object.entries({
  orders: 'id customer amount status placed items',
  customers: 'id name region',
  staff: 'id boss name pay',
  sales: 'id q1 q2',
  report: 'id a b',
}).map(([name, columns]) => ({ name: [name], columns: columns.split(' ') }));

const spell = ({ table, column }) => [...table, column].join('.');

/**
 * A statement as one flat object: each output with its sources (and `?` if some may be missing),
 * each clause with its columns, and `into`, `more` and `problems` where they apply.
 */
export function summarize({ target, columns, columnsComplete, references, problems }) {
  const clauses = [...new Set(references.map(({ clause }) => clause))];
  return Object.fromEntries([
    ...(target ? [['into', target.join('.')]] : []),
    ...columns.map(({ name, sources, traced }) => [
      name,
      [...sources.map(spell).sort(), ...(traced ? [] : ['?'])].join(' '),
    ]),
    ...(columnsComplete ? [] : [['more', true]]),
    ...clauses.map((clause) => [
      clause,
      references
        .filter((it) => it.clause === clause)
        .map(spell)
        .sort()
        .join(' '),
    ]),
    ...(problems.length > 0 ? [['problems', problems.map(({ code }) => code).join(' ')]] : []),
  ]);
}
