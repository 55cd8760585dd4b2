-- Keys sort bytewise (COLLATE "C"): it is faster, and the same on every server.

CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TYPE "origin" AS ENUM ('declared', 'inferred', 'usage');

CREATE TYPE "run_status" AS ENUM ('QUEUED', 'RUNNING', 'SUCCEEDED', 'FAILED');

CREATE TYPE "severity" AS ENUM ('ERROR', 'WARNING');

CREATE TYPE "change" AS ENUM ('ADDED', 'CHANGED', 'REMOVED');

CREATE TYPE "edge_kind" AS ENUM ('lineage', 'field', 'definition', 'membership');

CREATE TABLE "source" (
    "id" SERIAL NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "priority" INTEGER NOT NULL DEFAULT 0,
    "open_properties" BOOLEAN NOT NULL DEFAULT false,
    "snapshots" BOOLEAN NOT NULL DEFAULT false,
    "retire_after_days" DOUBLE PRECISION,
    "active" BOOLEAN NOT NULL DEFAULT true,

    CONSTRAINT "source_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "scope" (
    "id" SERIAL NOT NULL,
    "source_id" INTEGER NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "origin" "origin" NOT NULL DEFAULT 'declared',
    "owner_id" INTEGER NOT NULL DEFAULT 0,
    "snapshot_at" TIMESTAMPTZ(3),

    CONSTRAINT "scope_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "run" (
    "id" SERIAL NOT NULL,
    "source_id" INTEGER NOT NULL,
    "status" "run_status" NOT NULL DEFAULT 'RUNNING',
    "actor" TEXT,
    "dry_run" BOOLEAN NOT NULL DEFAULT false,
    "started_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finished_at" TIMESTAMPTZ(3),
    "leased_until" TIMESTAMPTZ(3) NOT NULL,
    "source_settings" JSONB NOT NULL DEFAULT '{}',
    "batches" INTEGER NOT NULL DEFAULT 0,
    "received" INTEGER NOT NULL DEFAULT 0,
    "created" INTEGER NOT NULL DEFAULT 0,
    "updated" INTEGER NOT NULL DEFAULT 0,
    "unchanged" INTEGER NOT NULL DEFAULT 0,
    "removed" INTEGER NOT NULL DEFAULT 0,
    "invalid" INTEGER NOT NULL DEFAULT 0,
    "unknown_types" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "error" TEXT,

    CONSTRAINT "run_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "run_problem" (
    "id" BIGSERIAL NOT NULL,
    "run_id" INTEGER NOT NULL,
    "severity" "severity" NOT NULL,
    "code" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "index" INTEGER,
    "line" INTEGER,
    "uri" TEXT,

    CONSTRAINT "run_problem_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "run_change" (
    "run_id" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "change" "change" NOT NULL,
    "edge_kind" "edge_kind",
    "resource_id" INTEGER,
    "to_id" INTEGER,
    "detail" JSONB,

    CONSTRAINT "run_change_pkey" PRIMARY KEY ("run_id","position")
);

CREATE UNLOGGED TABLE "staged_batch" (
    "id" BIGSERIAL NOT NULL,
    "run_id" INTEGER NOT NULL,
    "first_position" INTEGER NOT NULL,
    "positions" INTEGER[],
    "scope_ids" INTEGER[],
    "uris" TEXT[] COLLATE "C",
    "spellings" TEXT[],
    "hashes" UUID[],
    "bodies" JSONB[],
    "edge_positions" INTEGER[],
    "edge_kinds" "edge_kind"[],
    "edge_froms" TEXT[] COLLATE "C",
    "edge_tos" TEXT[] COLLATE "C",
    "edge_roles" TEXT[],
    "edge_clauses" TEXT[],
    "hint_positions" INTEGER[],
    "hint_uris" TEXT[] COLLATE "C",
    "hint_types" TEXT[],
    "hint_names" TEXT[],
    "hint_parents" TEXT[] COLLATE "C",
    "usage_positions" INTEGER[],
    "usage_users" TEXT[] COLLATE "C",
    "usage_resources" TEXT[] COLLATE "C",
    "usage_times" TIMESTAMPTZ(3)[],
    "usage_counts" INTEGER[],

    CONSTRAINT "staged_batch_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "revision" (
    "id" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "history_since" TIMESTAMPTZ(3),
    "catch_up_from" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "revision_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "resource_type" (
    "type" TEXT NOT NULL,
    "display_name_singular" TEXT,
    "display_name_plural" TEXT,
    "description" TEXT,
    "field_like" BOOLEAN NOT NULL,

    CONSTRAINT "resource_type_pkey" PRIMARY KEY ("type")
);

CREATE TABLE "alias" (
    "from_prefix" TEXT NOT NULL,
    "to_prefix" TEXT NOT NULL,

    CONSTRAINT "alias_pkey" PRIMARY KEY ("from_prefix")
);

CREATE TABLE "observation" (
    "resource_id" INTEGER NOT NULL,
    "scope_id" INTEGER NOT NULL,
    "hash" UUID NOT NULL,
    "parent_id" INTEGER,
    "seen_at" TIMESTAMPTZ(3) NOT NULL,
    "properties" JSONB NOT NULL,

    CONSTRAINT "observation_pkey" PRIMARY KEY ("resource_id","scope_id")
);

CREATE TABLE "container_hint" (
    "declarer_id" INTEGER NOT NULL,
    "scope_id" INTEGER NOT NULL,
    "resource_id" INTEGER NOT NULL,
    "type" TEXT,
    "name" TEXT,
    "parent_id" INTEGER,

    CONSTRAINT "container_hint_pkey" PRIMARY KEY ("declarer_id","scope_id","resource_id")
);

CREATE TABLE "resource" (
    "id" INTEGER NOT NULL,
    "parent_id" INTEGER,
    "first_observed" TIMESTAMPTZ(3),
    "observed_since" TIMESTAMPTZ(3),
    "retired_at" TIMESTAMPTZ(3),
    "observed" BOOLEAN NOT NULL,
    "uri" TEXT COLLATE "C" NOT NULL,
    "type" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "properties" JSONB NOT NULL,
    "words" TEXT[],

    CONSTRAINT "resource_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "tombstone" (
    "resource_id" INTEGER NOT NULL,
    "observed_since" TIMESTAMPTZ(3) NOT NULL,
    "observed_until" TIMESTAMPTZ(3) NOT NULL,
    "parent_id" INTEGER,
    "type" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "properties" JSONB NOT NULL,

    CONSTRAINT "tombstone_pkey" PRIMARY KEY ("resource_id","observed_until")
);

CREATE TABLE "search_word" (
    "word" TEXT NOT NULL,

    CONSTRAINT "search_word_pkey" PRIMARY KEY ("word")
);

CREATE TABLE "resource_column" (
    "resource_id" INTEGER NOT NULL,
    "ordinal" INTEGER,
    "is_dimension" BOOLEAN,
    "native_data_type" TEXT,
    "normalized_data_type" TEXT,
    "alias" TEXT,
    "kind" TEXT,

    CONSTRAINT "resource_column_pkey" PRIMARY KEY ("resource_id")
);

CREATE TABLE "edge" (
    "declarer_id" INTEGER NOT NULL,
    "scope_id" INTEGER NOT NULL,
    "kind" "edge_kind" NOT NULL,
    "from_id" INTEGER NOT NULL,
    "to_id" INTEGER NOT NULL,
    "opened_revision" INTEGER NOT NULL,
    "valid_from" TIMESTAMPTZ(3) NOT NULL,
    "valid_to" TIMESTAMPTZ(3),
    "closed_revision" INTEGER,
    "role" TEXT,
    "clauses" TEXT[],

    CONSTRAINT "edge_pkey" PRIMARY KEY ("declarer_id","scope_id","kind","from_id","to_id","opened_revision")
);

CREATE TABLE "usage" (
    "resource_id" INTEGER NOT NULL,
    "user_id" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "source_id" INTEGER NOT NULL,
    "count" INTEGER NOT NULL,

    CONSTRAINT "usage_pkey" PRIMARY KEY ("resource_id","user_id","at","source_id")
);

CREATE UNIQUE INDEX "source_name_key" ON "source"("name");
CREATE UNIQUE INDEX "scope_source_id_origin_owner_id_name_key" ON "scope"("source_id", "origin", "owner_id", "name");
CREATE INDEX "run_source_id_id_idx" ON "run"("source_id", "id");
CREATE INDEX "run_status_idx" ON "run"("status");
CREATE INDEX "run_problem_run_id_idx" ON "run_problem"("run_id");
CREATE INDEX "staged_batch_run_id_idx" ON "staged_batch"("run_id");
CREATE INDEX "observation_scope_id_idx" ON "observation"("scope_id");
CREATE INDEX "observation_parent_id_idx" ON "observation"("parent_id");
CREATE INDEX "container_hint_resource_id_idx" ON "container_hint"("resource_id");
CREATE UNIQUE INDEX "resource_uri_key" ON "resource"("uri");
CREATE INDEX "resource_parent_id_idx" ON "resource"("parent_id");
CREATE INDEX "resource_type_idx" ON "resource"("type");
CREATE INDEX "resource_words_idx" ON "resource" USING GIN ("words");
CREATE INDEX "tombstone_parent_id_idx" ON "tombstone"("parent_id");
CREATE INDEX "search_word_word_idx" ON "search_word" USING GIN ("word" gin_trgm_ops);
CREATE INDEX "edge_from_id_idx" ON "edge"("from_id");
CREATE INDEX "edge_to_id_idx" ON "edge"("to_id");
CREATE INDEX "edge_opened_revision_idx" ON "edge"("opened_revision");
CREATE INDEX "edge_closed_revision_idx" ON "edge"("closed_revision");
CREATE INDEX "usage_user_id_idx" ON "usage"("user_id");

ALTER TABLE "scope" ADD CONSTRAINT "scope_source_id_fkey" FOREIGN KEY ("source_id") REFERENCES "source"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "run" ADD CONSTRAINT "run_source_id_fkey" FOREIGN KEY ("source_id") REFERENCES "source"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

INSERT INTO "revision" ("id", "number", "at") VALUES (1, 0, now());

-- A batch is read once and deleted, so compressing it only costs time.
ALTER TABLE "staged_batch"
    ALTER "positions" SET STORAGE EXTERNAL,
    ALTER "scope_ids" SET STORAGE EXTERNAL,
    ALTER "uris" SET STORAGE EXTERNAL,
    ALTER "spellings" SET STORAGE EXTERNAL,
    ALTER "hashes" SET STORAGE EXTERNAL,
    ALTER "bodies" SET STORAGE EXTERNAL,
    ALTER "edge_positions" SET STORAGE EXTERNAL,
    ALTER "edge_kinds" SET STORAGE EXTERNAL,
    ALTER "edge_froms" SET STORAGE EXTERNAL,
    ALTER "edge_tos" SET STORAGE EXTERNAL;

-- Statistics on whole documents are slow to gather and tell the planner nothing.
ALTER TABLE "observation" ALTER "properties" SET STATISTICS 0;
ALTER TABLE "resource" ALTER "properties" SET STATISTICS 0;

-- Tags are the union, meta merges by key, and any other property comes from the stronger claim.
CREATE FUNCTION merge_two_claims(stronger jsonb, weaker jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT weaker || stronger
        || CASE WHEN stronger ? 'meta' AND weaker ? 'meta'
                THEN jsonb_build_object('meta', (weaker -> 'meta') || (stronger -> 'meta'))
                ELSE '{}' END
        || CASE WHEN stronger ? 'tags' AND weaker ? 'tags'
                THEN jsonb_build_object('tags', (stronger -> 'tags') || (
                    (weaker -> 'tags') - ARRAY(SELECT jsonb_array_elements_text(stronger -> 'tags'))))
                ELSE '{}' END
$$;

-- Takes properties strongest first. A single claim passes through without a call.
CREATE AGGREGATE merge_claims(jsonb) (SFUNC = merge_two_claims, STYPE = jsonb);

-- Splits at ASCII punctuation and white space only, so that no locale changes where words end.
-- A long word, such as a Chinese paragraph, becomes overlapping pieces that fit an index entry.
-- Most text is plain, and takes a way that is six times faster.
CREATE FUNCTION search_words(content text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    folded text := lower(content COLLATE "default");
BEGIN
    IF octet_length(folded) <= 300 AND folded ~ '^[a-z0-9 ._-]*$' THEN
        RETURN array_remove(
            string_to_array(replace(replace(replace(folded, '.', ' '), '_', ' '), '-', ' '), ' '), '');
    END IF;
    RETURN ARRAY(
        SELECT DISTINCT substr(word, start, 100)
        FROM regexp_split_to_table(folded, '[\x01-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f]+') AS word,
             generate_series(1, least(greatest(length(word) - 50, 1), 10000), 50) AS start
        WHERE word <> '');
END
$$;
