import type { ReactNode } from 'react';
import { FAMILIES, type Family, familyOf } from '../parts/familyOf';
import type { Picture } from './Picture';

const ARROWS = { field: 'Computed from', statement: 'Used by a statement or report' };

/** Explains only what is in the picture. */
export function Legend({ picture: { boxes, arrows } }: { picture: Picture }): ReactNode {
  const cards = boxes.filter((box) => box.kind === 'card');
  const families = new Set(cards.map(({ card }) => familyOf(card.type).family));
  const kinds = new Set<string>(arrows.map(({ kind }) => kind));
  return (
    <footer className="legend row muted">
      {Object.entries(FAMILIES).map(
        ([family, title]) =>
          families.has(family as Family) && (
            <span key={family}>
              <i data-family={family} /> {title}
            </span>
          ),
      )}
      {Object.entries(ARROWS).map(
        ([kind, title]) =>
          kinds.has(kind) && (
            <span key={kind}>
              <svg className={`arrow ${kind}`}>
                <path d="M0,7 H24" />
              </svg>
              {title}
            </span>
          ),
      )}
      <span className="number">
        {cards.length === 1 ? '1 resource' : `${cards.length.toLocaleString()} resources`}
      </span>
    </footer>
  );
}
