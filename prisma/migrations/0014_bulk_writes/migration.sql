-- Each server finds words in its memory.
DROP INDEX "resource_words_idx";

-- schema.prisma cannot describe an index on an expression.
CREATE INDEX "resource_tags_idx" ON "resource" USING GIN (("properties" -> 'tags')) WHERE properties ? 'tags';

ALTER TABLE "resource" ADD COLUMN "changed_revision" INTEGER;
CREATE INDEX "resource_changed_revision_idx" ON "resource"("changed_revision") WHERE changed_revision IS NOT NULL;

ALTER TABLE "observation" ADD COLUMN "fingerprint" UUID;

CREATE UNLOGGED TABLE "run_renewal" (
    "run_id" INTEGER NOT NULL,
    "leased_until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "run_renewal_pkey" PRIMARY KEY ("run_id")
);

CREATE TABLE "run_addition" (
    "run_id" INTEGER NOT NULL,
    "last_position" INTEGER NOT NULL,
    "edge_kind" "edge_kind",
    "positions" INTEGER[],
    "resource_ids" INTEGER[],
    "to_ids" INTEGER[],

    CONSTRAINT "run_addition_pkey" PRIMARY KEY ("run_id","last_position")
);

-- Compressing ids takes long, and saves little.
ALTER TABLE "run_addition"
    ALTER "positions" SET STORAGE EXTERNAL,
    ALTER "resource_ids" SET STORAGE EXTERNAL,
    ALTER "to_ids" SET STORAGE EXTERNAL;

ALTER TABLE "staged_batch"
    ADD COLUMN "parents" TEXT[] COLLATE "C",
    ADD COLUMN "fingerprints" UUID[],
    ADD COLUMN "lines" TEXT,
    ADD COLUMN "line_positions" INTEGER[],
    ADD COLUMN "line_fingerprints" UUID[],
    ADD COLUMN "line_resource_ids" INTEGER[],
    ADD COLUMN "line_scope_ids" INTEGER[],
    ADD COLUMN "due_positions" INTEGER[];

-- A run that a client is feeding goes on after the upgrade.
UPDATE "staged_batch" SET "parents" = ARRAY(SELECT body ->> 'parent_container' FROM unnest("bodies") AS body);
ALTER TABLE "staged_batch" ALTER "bodies" TYPE TEXT[];

ALTER TABLE "staged_batch"
    ALTER "bodies" SET STORAGE EXTERNAL,
    ALTER "parents" SET STORAGE EXTERNAL,
    ALTER "fingerprints" SET STORAGE EXTERNAL,
    ALTER "lines" SET STORAGE EXTERNAL,
    ALTER "line_positions" SET STORAGE EXTERNAL,
    ALTER "line_fingerprints" SET STORAGE EXTERNAL,
    ALTER "line_resource_ids" SET STORAGE EXTERNAL;
