DROP INDEX "edge_from_id_idx", "edge_to_id_idx", "edge_opened_revision_idx", "edge_closed_revision_idx";
ALTER TABLE "edge"
    DROP CONSTRAINT "edge_pkey",
    ADD CONSTRAINT "edge_pkey" PRIMARY KEY ("opened_revision","declarer_id","scope_id","kind","from_id","to_id");
CREATE INDEX "edge_from_id_closed_revision_to_id_idx" ON "edge"("from_id", "closed_revision", "to_id");
CREATE INDEX "edge_to_id_closed_revision_idx" ON "edge"("to_id", "closed_revision");
CREATE INDEX "edge_closed_revision_declarer_id_scope_id_idx" ON "edge"("closed_revision", "declarer_id", "scope_id");

DROP INDEX "container_hint_resource_id_idx";
CREATE INDEX "container_hint_resource_id_scope_id_idx" ON "container_hint"("resource_id", "scope_id");

ALTER TABLE "pending_analysis"
    ADD COLUMN "sql_run_id" INTEGER,
    ADD COLUMN "other_run_ids" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
    ADD COLUMN "attempts" INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN "leased_until" TIMESTAMPTZ(3),
    ADD COLUMN "failures" INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN "retry_at" TIMESTAMPTZ(3),
    ADD COLUMN "table_uris" TEXT[] DEFAULT ARRAY[]::TEXT[],
    ADD COLUMN "set_aside_at" TIMESTAMPTZ(3);
UPDATE "pending_analysis" SET "sql_run_id" = "run_id" WHERE "position" IS NOT NULL;
CREATE INDEX "pending_analysis_set_aside_at_idx" ON "pending_analysis"("set_aside_at");
CREATE INDEX "pending_event_set_aside_at_idx" ON "pending_event"("set_aside_at");

-- Until now, only its message told that the snapshot guard had refused a run.
ALTER TABLE "run" ADD COLUMN "refused" BOOLEAN NOT NULL DEFAULT false;
UPDATE "run" SET "refused" = true WHERE "status" = 'FAILED' AND "error" LIKE
    'The snapshot % Nothing was changed. If that is intended, send it again with force (--force).';

-- Mends resources whose type became field-like, or stopped being so, after they were uploaded: their
-- column facts, and the SQL that reads their tables.
WITH misfiled AS (
    SELECT id, parent_id, properties, field_like FROM resource JOIN resource_type USING (type)
    WHERE observed AND field_like <> EXISTS (SELECT FROM resource_column WHERE resource_id = id)
), dropped AS (
    DELETE FROM resource_column WHERE resource_id IN (SELECT id FROM misfiled WHERE NOT field_like)
), added AS (
    INSERT INTO resource_column
        (resource_id, ordinal, is_dimension, native_data_type, normalized_data_type, alias, kind)
    SELECT id, (properties -> 'ordinal_position')::int, (properties -> 'is_dimension')::boolean,
           properties ->> 'native_data_type', properties ->> 'normalized_data_type',
           properties ->> 'alias', properties ->> 'column_kind'
    FROM misfiled WHERE field_like
)
INSERT INTO pending_analysis (resource_id, scope_id)
SELECT scope.owner_id, owner.id
FROM scope JOIN scope owner
  ON (owner.source_id, owner.origin, owner.owner_id, owner.name) = (scope.source_id, 'declared', 0, scope.name)
WHERE scope.origin = 'inferred' AND scope.id IN (
    SELECT scope_id FROM edge
    WHERE from_id IN (SELECT parent_id FROM misfiled) AND kind = 'lineage' AND closed_revision IS NULL
    UNION SELECT scope_id FROM observation WHERE resource_id IN (SELECT parent_id FROM misfiled))
ON CONFLICT DO NOTHING;
