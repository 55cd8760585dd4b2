import type { FileRecord } from './FileRecord';
import { peek } from './peek';
import { readJsonLines } from './readJsonLines';
import { readJsonValues } from './readJsonValues';
import { nameOf, readText } from './readText';

/** The records of a JSON file holding an object or an array, or of a JSON Lines file. */
export async function* readJsonRecords(
  path: string,
  encoding?: string,
): AsyncGenerator<FileRecord> {
  const { head, text } = await peek(readText(path, encoding));
  const start = head.trimStart();
  const isArray = start.startsWith('[');
  if (!isArray && holdsLines(path, start)) yield* readJsonLines(text, nameOf(path));
  else yield* readJsonValues(text, nameOf(path), isArray);
}

/** Standard input has no name to go by, and many tools call their JSON Lines `.json`. */
function holdsLines(path: string, head: string): boolean {
  if (/\.(jsonl|ndjson)(\.gz)?$/i.test(path)) return true;
  if (head === '') return path === '-';
  // The first line may be a broken one.
  return head.split(/[\r\n]+/, 2).some((line) => /^\{.*\}$/s.test(line.trimEnd()));
}
