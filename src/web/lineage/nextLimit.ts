import { HUB } from './chooseCards';
import type { Side } from './Picture';

/** Each expansion of a hub doubles what it shows. */
export function nextLimit({ drawn }: Side): number {
  return drawn + Math.max(drawn, HUB);
}
