import type { ReactNode } from 'react';
import { useVocabulary } from '../client/Vocabulary';

export function TypeName({ type }: { type: string }): ReactNode {
  return <span className="muted nowrap">{useVocabulary().label(type)}</span>;
}
