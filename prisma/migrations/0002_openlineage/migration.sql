CREATE TABLE "pending_event" (
    "id" BIGSERIAL NOT NULL,
    "source_id" INTEGER NOT NULL,
    "scope" TEXT COLLATE "C" NOT NULL,
    "history" JSONB NOT NULL,
    "warnings" JSONB NOT NULL,

    CONSTRAINT "pending_event_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "job_history" (
    "source_id" INTEGER NOT NULL,
    "scope" TEXT COLLATE "C" NOT NULL,
    "history" JSONB NOT NULL,

    CONSTRAINT "job_history_pkey" PRIMARY KEY ("source_id", "scope")
);
