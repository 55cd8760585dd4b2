const HEAD_CHARACTERS = 100_000;

/** Returns the start of a stream of text, and the whole stream again for its reader. */
export async function peek(
  pieces: AsyncGenerator<string>,
): Promise<{ head: string; text: AsyncGenerator<string> }> {
  let head = '';
  while (head.length < HEAD_CHARACTERS) {
    const { done, value } = await pieces.next();
    if (done) break;
    head += value;
  }
  async function* text(): AsyncGenerator<string> {
    try {
      yield head;
      yield* pieces;
    } finally {
      // A reader that gives up within the head must still close the source.
      await pieces.return(undefined);
    }
  }
  return { head, text: text() };
}
