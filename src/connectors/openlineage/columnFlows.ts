import type { z } from 'zod';
import type { SqlClause } from '../../model/records';
import type { columnLineageSchema } from './eventSchemas';
import type { ColumnFlow, Name } from './JobHistory';

type ColumnLineage = z.output<typeof columnLineageSchema>;

const CLAUSES = new Map<unknown, SqlClause>([
  ['JOIN', 'JOIN'],
  ['FILTER', 'WHERE'],
  ['GROUP_BY', 'GROUP_BY'],
  ['SORT', 'ORDER_BY'],
  ['WINDOW', 'WINDOW'],
  ['CONDITIONAL', 'CONDITIONAL'],
]);

/** A direct input flows into its column. An indirect one, or one of the dataset, into the whole. */
export function columnFlows(output: Name, { fields, dataset }: ColumnLineage): ColumnFlow[] {
  const flowsOf = (inputs: ColumnLineage['dataset'], outputColumn?: string): ColumnFlow[] =>
    inputs.flatMap(({ field: inputColumn, transformations, ...input }) => {
      const flow = { input, inputColumn, output };
      const steps = transformations.length > 0 ? transformations : [{ type: 'DIRECT' }];
      return steps.map(({ type, subtype }): ColumnFlow => {
        const isDirect = outputColumn !== undefined && type !== 'INDIRECT';
        if (isDirect) return { ...flow, outputColumn, clause: 'SELECT' };
        return { ...flow, clause: CLAUSES.get(subtype) };
      });
    });
  return [
    ...[...fields].flatMap(([column, { inputFields }]) => flowsOf(inputFields, column)),
    ...flowsOf(dataset),
  ];
}
