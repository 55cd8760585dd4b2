CREATE TABLE "pending_analysis" (
    "resource_id" INTEGER NOT NULL,
    "scope_id" INTEGER NOT NULL,
    "run_id" INTEGER,
    "position" INTEGER,

    CONSTRAINT "pending_analysis_pkey" PRIMARY KEY ("resource_id","scope_id")
);
