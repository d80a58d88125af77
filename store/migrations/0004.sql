-- A reading writes only what has changed, and each change that a buyer would notice is a row of the change log.

-- The latest reading of each feed, or page of an API.
CREATE TABLE feeds (
    site TEXT NOT NULL, page TEXT NOT NULL, seen_at BIGINT NOT NULL, seen_run BIGINT NOT NULL,
    receipt BIGINT NOT NULL, PRIMARY KEY (site, page)
) WITHOUT ROWID;
-- While this is 1, the offer was seen whenever its feed was, and its own row need not say so.
ALTER TABLE offers ADD COLUMN follows_feed BIGINT NOT NULL DEFAULT 0;
-- The shop lists it, but it is delisted in favour of its variants.
ALTER TABLE offers ADD COLUMN replaced BIGINT NOT NULL DEFAULT 0;
-- When its dated sale next begins or ends.
ALTER TABLE offers ADD COLUMN reprice_at BIGINT;
ALTER TABLE offers ADD COLUMN last_change BIGINT;
DROP INDEX offers_by_page;
CREATE INDEX offers_by_page ON offers (site, page, key);
CREATE INDEX offers_by_product ON offers (site, variant_of) WHERE variant_of IS NOT NULL;
CREATE INDEX offers_replaced ON offers (site, replaced, key) WHERE replaced = 1;
CREATE INDEX offers_to_reprice ON offers (reprice_at) WHERE reprice_at IS NOT NULL;
UPDATE offers SET replaced = 1 WHERE delisted_at IS NOT NULL AND key IN
    (SELECT variant_of FROM offers WHERE variant_of IS NOT NULL AND delisted_at IS NULL);
UPDATE offers SET reprice_at = seen_at WHERE delisted_at IS NULL AND facts LIKE '%"sale":{%';

-- An index of offers.gtin. It is a table so that a feed can fill it in its own order, before the offers.
-- A row counts only if its offer has that GTIN.
CREATE TABLE gtins (gtin TEXT NOT NULL, site TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (gtin, site, key)) WITHOUT ROWID;
INSERT INTO gtins SELECT gtin, site, key FROM offers WHERE gtin IS NOT NULL ORDER BY gtin;
DROP INDEX offers_by_gtin;

-- The change log. kind is 'new', 'price', 'availability', 'gone' or 'back', and cause is NULL when a reading
-- showed the change. An offer's rows are linked from offers.last_change through previous, because an index
-- would be written all over at each reading.
CREATE TABLE changes (
    id ROW_ID, site TEXT NOT NULL, key TEXT NOT NULL, previous BIGINT, kind TEXT NOT NULL, cause TEXT,
    at BIGINT NOT NULL, receipt BIGINT, price TEXT, currency TEXT, member_price TEXT, availability TEXT,
    price_before TEXT, currency_before TEXT, member_price_before TEXT, availability_before TEXT
);
-- The last number that each counter gave out. Writers of the log hold its row until they commit.
CREATE TABLE counters (name TEXT PRIMARY KEY, last BIGINT NOT NULL) WITHOUT ROWID;

INSERT INTO changes (id, site, key, previous, kind, at, receipt, price, currency, price_before, currency_before)
SELECT id, site, key, LAG(id) OVER own,
    CASE WHEN is_gone = 1 THEN 'gone' WHEN LAG(id) OVER own IS NULL THEN 'new' ELSE 'price' END,
    at, receipt, price, currency, LAG(price) OVER own, LAG(currency) OVER own
FROM (
    SELECT ROW_NUMBER() OVER (ORDER BY is_gone, receipt, site, key) AS id, events.* FROM (
        SELECT 0 AS is_gone, site, key, seen_at AS at, receipt, price, currency FROM prices
        UNION ALL SELECT 1, site, key, delisted_at, NULL, NULL, NULL FROM offers WHERE delisted_at IS NOT NULL
    ) AS events
) AS numbered
WINDOW own AS (PARTITION BY site, key ORDER BY id) ORDER BY id;
UPDATE offers SET last_change = latest.id
FROM (SELECT site, key, MAX(id) AS id FROM changes GROUP BY site, key) AS latest
WHERE offers.site = latest.site AND offers.key = latest.key;
INSERT INTO counters SELECT 'changes', id FROM changes ORDER BY id DESC LIMIT 1;
DROP TABLE prices;

-- Differences that wait until their run is judged, or for the operator. kind is 'gone', 'lost' (its page
-- answers without a price) or 'jump'. offer is what was read, as JSON, and NULL delists. runs counts the runs
-- that have shown the difference, from first_run to run. message is the case in review, of the kind 'data'.
CREATE TABLE pending (
    site TEXT NOT NULL, key TEXT NOT NULL, kind TEXT NOT NULL, page TEXT NOT NULL, offer TEXT, price TEXT,
    receipt BIGINT, seen_at BIGINT NOT NULL, first_run BIGINT NOT NULL, run BIGINT NOT NULL,
    runs BIGINT NOT NULL DEFAULT 1, message BIGINT, dismissed_at BIGINT, PRIMARY KEY (site, key)
);
CREATE INDEX pending_by_page ON pending (site, page);
CREATE INDEX messages_waiting ON messages (site) WHERE verdict IS NULL;
-- The run in which it was new, or came back.
ALTER TABLE offers ADD COLUMN listed_run BIGINT NOT NULL DEFAULT 0;
-- The run that first read the site under its present settings.
ALTER TABLE sites ADD COLUMN reading_run BIGINT;
