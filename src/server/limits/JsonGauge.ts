import { UserError } from '../../model/errors';
import { requestLimits } from './requestLimits';

/**
 * Measures JSON text as it arrives, to refuse it before it is parsed. Bytes alone do not bound
 * that: `{},` takes three as text and twenty times as many in memory.
 */
export class JsonGauge {
  /** How many it has seen. */
  values = 0;
  private depth = 0;
  private inString = false;
  private escaped = false;

  constructor(private readonly maxValues: number = requestLimits.jsonValues) {}

  add(text: string): void {
    for (let at = 0; at < text.length; at++) {
      const character = text[at];
      if (this.escaped) this.escaped = false;
      else if (character === '"') this.inString = !this.inString;
      else if (this.inString) this.escaped = character === '\\';
      else if (character === ',') this.countValue();
      else if (character === '{' || character === '[') this.descend();
      else if (character === '}' || character === ']') this.depth--;
    }
  }

  private descend(): void {
    this.countValue();
    if (++this.depth <= requestLimits.nesting) return;
    throw new UserError(
      `The body nests deeper than the limit of ${requestLimits.nesting} levels.`,
      'JSON_TOO_DEEP',
    );
  }

  private countValue(): void {
    if (++this.values <= this.maxValues) return;
    throw new UserError(
      `The body holds more than the limit of ${this.maxValues} JSON values. ` +
        'Send it in parts, or stream it as JSON Lines.',
      'BODY_TOO_LARGE',
    );
  }
}
