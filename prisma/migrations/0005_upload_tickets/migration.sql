CREATE TABLE "upload_ticket" (
    "hash" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "filename" TEXT,
    "actor" TEXT,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "upload_ticket_pkey" PRIMARY KEY ("hash")
);
