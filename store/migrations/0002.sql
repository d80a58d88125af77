-- Old receipts may be deleted. Each owner's latest one stays, so no number is used twice.

-- The requests that have ended, including those whose receipts are gone. An outcome's total is the sum
-- of its shards, which keep a fleet's workers from waiting for one row.
CREATE TABLE request_totals (
    outcome TEXT NOT NULL, shard BIGINT NOT NULL, requests BIGINT NOT NULL, bytes BIGINT NOT NULL,
    PRIMARY KEY (outcome, shard)
) WITHOUT ROWID;
INSERT INTO request_totals
SELECT outcome, 0, COUNT(*), COALESCE(SUM(bytes), 0) FROM receipts WHERE outcome IS NOT NULL GROUP BY outcome;
