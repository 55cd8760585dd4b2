import { type Dialect, has } from '../dialects';
import { impliedName } from '../syntax/build';
import type { Name } from '../syntax/tree';
import type { Lineage } from './Lineage';

/** What a table or a query returns, in order. */
export type Row = Field[];

export type Field = Column | Gap;

export interface Column {
  kind: 'column';
  /** Left out for an expression without an alias. */
  name?: Name;
  /** The name in lower case. */
  key?: string;
  lineage: Lineage;
  owner?: Binding;
}

/** Any number of columns whose names are not known, as in a table without a schema. */
export interface Gap {
  kind: 'gap';
  /** What has the columns, and where the SQL names it. */
  origin: Name;
  /** The lineage of the column of this name, supposing that it is here. Nothing if it cannot be. */
  lookup(name: Name): Lineage | undefined;
  /** For the fields of an array's elements, which may be scalars and have none. */
  elements?: 'aliased' | 'anonymous';
  owner?: Binding;
}

/** A relation in FROM, under the name that qualifies its columns. */
export interface Binding {
  path: Name[];
  row: Row;
  /** It goes by an alias or a CTE's name, and not by a table's. */
  isAlias: boolean;
}

export function newColumn(name: Name | string | undefined, lineage: Lineage): Column {
  if (typeof name === 'string') name = impliedName(name);
  return { kind: 'column', name, key: name?.text.toLowerCase(), lineage, owner: undefined };
}

/** The same row as a part of another relation, or of none. */
export function ownedBy(row: Row, owner: Binding | undefined): Row {
  return row.map((field) =>
    isColumn(field)
      ? { kind: 'column', name: field.name, key: field.key, lineage: field.lineage, owner }
      : { ...field, owner },
  );
}

export function isColumn(field: Field): field is Column {
  return field.kind === 'column';
}

export function isGap(field: Field): field is Gap {
  return field.kind === 'gap';
}

/** The names of all the columns, if all are known. */
export function namesOf(row: Row): Name[] | undefined {
  const names = row.flatMap((field) => (isColumn(field) && field.name) || []);
  return names.length === row.length ? names : undefined;
}

/** The columns before the first gap: only their positions are known. */
export function positioned(row: Row): Column[] {
  const gap = row.findIndex(isGap);
  return (gap < 0 ? row : row.slice(0, gap)) as Column[];
}

/**
 * The columns that a name can mean. Catalogs often lose the case of names, so case only decides
 * between columns that differ in nothing else.
 */
export function columnsCalled(row: Row, name: Name, dialect: Dialect): Column[] {
  const key = name.text.toLowerCase();
  const near = row.filter((field): field is Column => isColumn(field) && field.key === key);
  if (near.length < 2) return near;
  const exact = near.filter((column) => isSameName(column.name!, name, dialect));
  return exact.length > 0 ? exact : near;
}

/** By the dialect's own rules for case and quotes. */
export function isSameName(a: Name, b: Name, dialect: Dialect): boolean {
  return fold(a, dialect) === fold(b, dialect);
}

function fold({ kind, text }: Name, dialect: Dialect): string {
  if (has(dialect, 'foldsToUpperCase')) return kind === 'word' ? text.toUpperCase() : text;
  return kind !== 'word' && has(dialect, 'foldsToLowerCase') ? text : text.toLowerCase();
}

/** The row without the columns of these names, which its gaps then no longer hold either. */
export function without(row: Row, names: Name[], dialect: Dialect): Row {
  const dropped = new Set<Field>(names.flatMap((name) => columnsCalled(row, name, dialect)));
  const isDropped = (name: Name): boolean => names.some((it) => isSameName(it, name, dialect));
  return row
    .filter((field) => !dropped.has(field))
    .map((field) =>
      isColumn(field)
        ? field
        : { ...field, lookup: (name) => (isDropped(name) ? undefined : field.lookup(name)) },
    );
}
