import {
  Box,
  Boxes,
  ChartColumn,
  CircleHelp,
  Code,
  Columns3,
  Database,
  Folder,
  Import,
  LayoutDashboard,
  type LucideIcon,
  Sigma,
  Table2,
  User,
  Users,
  Workflow,
} from 'lucide-react';

/** Types that play the same part share a colour, whichever tool they come from. */
export const FAMILIES = {
  table: 'Table',
  input: 'Source',
  code: 'Model or job',
  dataset: 'Dataset or metric',
  report: 'Report',
  person: 'Person',
  container: 'Container',
  other: 'Other',
  unknown: 'Placeholder',
};

export type Family = keyof typeof FAMILIES;

/** The first pattern that a type's name matches decides. */
const RULES: [RegExp, Family, LucideIcon][] = [
  [/^unknown$/, 'unknown', CircleHelp],
  [/^table$/, 'table', Table2],
  [/^column$/, 'table', Columns3],
  [/^database(_schema)?$/, 'container', Database],
  [/^user$/, 'person', User],
  [/^user_group$/, 'person', Users],
  [/^dbt_(source|seed)$|_(connector|connection)$/, 'input', Import],
  [/^dbt_(model|snapshot)$|_(notebook|sql|statement|script)$/, 'code', Code],
  [/(^|_)(job|task|pipeline|dataflow)$/, 'code', Workflow],
  [/_(dashboard|report|workbook|exposure|app|page)$|^hex_project$/, 'report', LayoutDashboard],
  [/_(tile|look|component|chart|query)$|^tableau_view$/, 'report', ChartColumn],
  [/_(metric|measure)$/, 'dataset', Sigma],
  [/_(column|field|dimension)$/, 'dataset', Columns3],
  [/_(model|view|explore|topic|dataset|datasource|table)$/, 'dataset', Boxes],
  [/_(project|workspace|folder|account|site)$/, 'container', Folder],
];

export function familyOf(type: string): { family: Family; Icon: LucideIcon } {
  const [, family, Icon] = RULES.find(([pattern]) => pattern.test(type)) ?? [null, 'other', Box];
  return { family, Icon };
}
