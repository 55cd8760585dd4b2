/** Returns a function that loads at its first call, and gives every caller the same result. */
export function once<Value extends object>(load: () => Value): () => Value {
  let loaded: Value | undefined;
  return () => (loaded ??= load());
}
