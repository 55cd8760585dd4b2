import { createContext } from 'react';
import type { Actions } from './useExploration';

/** React Flow renders the boxes, so they cannot be handed these as props. */
export const ActionsContext = createContext<Actions>(null!);
