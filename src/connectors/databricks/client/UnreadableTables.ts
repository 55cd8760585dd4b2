const NO_ACCESS = /INSUFFICIENT_PERMISSIONS|PERMISSION_DENIED|(TABLE_OR_VIEW|SCHEMA)_NOT_FOUND/;

/** The caller may not read these system tables, or they are not enabled. */
export class UnreadableTables extends Error {
  private constructor(readonly tables: string[]) {
    super(`Cannot read ${tables.join(', ')}.`);
  }

  /** The tables of a statement that its failure blames, if it failed for want of access. */
  static from(statement: string, failure: string): UnreadableTables | undefined {
    if (!NO_ACCESS.test(failure)) return undefined;
    const tables = [...new Set(statement.match(/\bsystem\.\w+\.\w+/g))];
    const text = failure.replaceAll('`', '');
    const blamed = tables.filter((table) => text.includes(schemaOf(table)));
    return new UnreadableTables(blamed.length > 0 ? blamed : tables);
  }

  /** One sentence for each table. */
  remedies(): string[] {
    return this.tables.map(
      (table) =>
        `Cannot read ${table}, so what depends on it stays as last crawled. Grant the crawler ` +
        `USE CATALOG ON CATALOG system, USE SCHEMA ON SCHEMA ${schemaOf(table)} and ` +
        `SELECT ON TABLE ${table}.`,
    );
  }
}

function schemaOf(table: string): string {
  return table.slice(0, table.lastIndexOf('.'));
}
