export interface ResourceOrder {
  property: string;
  descending: boolean;
}

/** Reads `name`, or for highest first `-name`, `name:desc` or `name desc`. */
export function parseOrder(text: string): ResourceOrder {
  const [, sign, property, direction = ''] = /^([+-]?)(.*?)(?:[: ](asc|desc))?$/is.exec(
    text.trim(),
  )!;
  return { property: property.trim(), descending: sign === '-' || /desc/i.test(direction) };
}
