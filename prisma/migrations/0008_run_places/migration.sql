CREATE TABLE "run_place" (
    "run_id" INTEGER NOT NULL,
    "first_position" INTEGER NOT NULL,
    "file" TEXT NOT NULL,
    "has_lines" BOOLEAN NOT NULL,
    "shifts" INTEGER[],

    CONSTRAINT "run_place_pkey" PRIMARY KEY ("run_id","first_position")
);

ALTER TABLE "run_place" ADD CONSTRAINT "run_place_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "run"("id") ON DELETE CASCADE ON UPDATE CASCADE;
