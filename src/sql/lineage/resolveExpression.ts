import type { Expression, Name, Read } from '../syntax/tree';
import { expandStar } from './expandStar';
import { combine, CONSTANT, type Lineage, UNTRACED } from './Lineage';
import { lineageOfRow, resolveColumn } from './resolveColumn';
import { resolveQuery } from './resolveQuery';
import { isSameName, positioned } from './Row';
import type { Scope } from './Scope';

export function resolveExpression({ reads }: Expression, scope: Scope): Lineage {
  return combine(reads.map((read) => resolveRead(read, scope)));
}

function resolveRead(read: Read, scope: Scope): Lineage {
  switch (read.kind) {
    case 'column':
      return resolveColumn(read.path, scope);
    case 'star':
      return lineageOfRow(expandStar(read, scope), scope);
    case 'window':
      return resolveWindow(read.name, scope);
    case 'unreadable':
      return UNTRACED;
    case 'subquery': {
      const row = resolveQuery(read.query, scope);
      if (read.only === undefined) return lineageOfRow(row, scope);
      return read.only === 'existence'
        ? CONSTANT
        : (positioned(row)[read.only]?.lineage ?? UNTRACED);
    }
  }
}

function resolveWindow(name: Name, scope: Scope): Lineage {
  const { windows } = scope;
  const window = windows.find((it) => isSameName(it.name, name, scope.dialect));
  if (!window) return UNTRACED;
  // A window may build on the others, but never on itself.
  scope.windows = windows.filter((it) => it !== window);
  const lineage = resolveExpression(window.definition, scope);
  scope.windows = windows;
  return lineage;
}
