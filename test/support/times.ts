export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));

/** One field many times over. */
export const aliases = (count: number, field: string) =>
  times(count, (n) => `a${n}: ${field}`).join(' ');
