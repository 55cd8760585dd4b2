import { childUri, platformUri, relationUri, type Platform } from '../../model/buildUri';
import { foldUri } from '../../model/uri';

/** A resource that the crawl has found: what each later claim about it must repeat. */
export interface Found {
  uri: string;
  type: string;
  name: string;
}

/** A table or a column, with the URIs that the crawl has so far found it linked to. */
export interface Linked extends Found {
  /** What the lineage tables say flowed into it. */
  flows?: Set<string>;
  /** What its SQL reads, and the notebooks that read it. */
  dependencies?: Set<string>;
}

export interface Table extends Linked {
  catalog: string;
  schema: string;
  /** Databricks' own word, such as MANAGED or FOREIGN. */
  tableType: string;
  /** By folded name, in the table's order. */
  columns: Map<string, Linked>;
  /** Whether a view's SQL told all that it reads. */
  isTraced?: boolean;
}

/** A catalog's, schema's or table's name by level. A lineage row has none for a storage path. */
type Names = (string | null)[];

/** The resources in the crawl's scope. Relationships and usage are sent for these alone. */
export class Inventory {
  readonly platformUri: string;
  readonly workspaceUri: string;
  /** Catalogs and schemas, by URI. */
  readonly containers = new Map<string, Found>();
  /** By URI. */
  readonly tables = new Map<string, Table>();
  /** By object id. */
  readonly notebooks = new Map<string, Found>();
  /** False if a folder could not be listed. */
  hasAllNotebooks = true;
  private readonly platform: Platform;

  constructor(hostname: string) {
    this.platform = { technology: 'databricks', id: hostname };
    this.platformUri = platformUri(this.platform);
    this.workspaceUri = `platform.databricks.databricks_workspace.${hostname}`;
  }

  uri(...[database, schema, table]: Names): string {
    return relationUri(this.platform, { database, schema, table });
  }

  notebookUri(id: string): string {
    return childUri(this.workspaceUri, 'notebook', id);
  }

  container(...names: Names): Found | undefined {
    return this.containers.get(this.uri(...names));
  }

  table(...names: Names): Table | undefined {
    return this.tables.get(this.uri(...names));
  }

  column(table: Names, name: string | null): Linked | undefined {
    return this.table(...table)?.columns.get(foldUri(name ?? ''));
  }
}
