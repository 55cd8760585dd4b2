import { quote, UserError } from '../../model/errors';

const SYSTEM_OBJECTS = ['system', 'samples', 'hive_metastore', '*.information_schema'];

/** One expression for each level of `catalog.schema.table` that the pattern gives. */
type Pattern = RegExp[];

/** Says which catalogs, schemas and tables are in the crawl's scope. */
export class NameFilter {
  private readonly include: Pattern[];
  private readonly exclude: Pattern[];

  constructor({ include = [], exclude = [] }: { include?: string[]; exclude?: string[] }) {
    this.include = (include.length > 0 ? include : ['*']).flatMap(parsePatterns);
    this.exclude = [...SYSTEM_OBJECTS, ...exclude].flatMap(parsePatterns);
  }

  /** Including a table includes its containers; excluding one leaves them alone. */
  admits(...names: string[]): boolean {
    const agrees = (pattern: Pattern): boolean =>
      names.every((name, level) => pattern[level]?.test(name) ?? true);
    return (
      this.include.some(agrees) &&
      !this.exclude.some((pattern) => pattern.length <= names.length && agrees(pattern))
    );
  }
}

function parsePatterns(list: string): Pattern[] {
  return list.split(',').map((pattern) => {
    const levels = pattern.trim().replaceAll('`', '').split('.');
    if (levels.length > 3 || levels.includes('')) {
      throw new UserError(
        `The pattern ${quote(pattern)} should be CATALOG, CATALOG.SCHEMA or CATALOG.SCHEMA.TABLE, with * for any text.`,
      );
    }
    return levels.map((level) => {
      const literal = level.replace(/[\\^$+?()[\]{}|]/g, '\\$&');
      return new RegExp(`^${literal.replace(/\*+/g, '.*')}$`, 'i');
    });
  });
}
