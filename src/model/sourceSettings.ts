export interface SourceSettings {
  priority?: number | null;
  openProperties?: boolean | null;
  /** Whether an upload through the integration routes is a snapshot. */
  snapshots?: boolean | null;
  retireAfterDays?: number | null;
}

/** A warehouse's own word outranks dbt's, and dbt's outranks OpenLineage's. Other sources have 0. */
export const PRIORITIES = {
  warehouse: 30,
  dbt: 20,
  scripts: 15,
  openLineage: 10,
  businessIntelligence: 5,
} as const;
