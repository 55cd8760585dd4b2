/** Both count from 1. */
export interface Position {
  line: number;
  column: number;
}

/** Turns offsets into positions. It is quickest when each is near the one before. */
export class Positions {
  private readonly lineStarts: number[];
  private index = 0;

  constructor(text: string) {
    const breaks = Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length);
    this.lineStarts = [text.startsWith('\ufeff') ? 1 : 0, ...breaks];
  }

  of(offset: number): Position {
    const { lineStarts } = this;
    while (lineStarts[this.index + 1] <= offset) this.index++;
    while (lineStarts[this.index] > offset) this.index--;
    return { line: this.index + 1, column: offset - lineStarts[this.index] + 1 };
  }
}
