/** The items of a list written with commas, without the spaces around them. */
export function splitList(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}
