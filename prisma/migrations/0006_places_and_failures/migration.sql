ALTER TABLE "run_problem" ADD COLUMN "file" TEXT;

ALTER TABLE "pending_event"
    ADD COLUMN "bytes" INTEGER,
    ADD COLUMN "attempts" INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN "set_aside_at" TIMESTAMPTZ(3);

CREATE INDEX "pending_event_source_id_id_idx" ON "pending_event"("source_id", "id");
