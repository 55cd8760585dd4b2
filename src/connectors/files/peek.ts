const HEAD_CHARACTERS = 100_000;

/** The start of a text that can be read only once, and all of it still to be read. */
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
