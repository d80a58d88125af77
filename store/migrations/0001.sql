-- One text for both databases. Times are Unix milliseconds, flags are 0 or 1, prices are decimal text.
-- On PostgreSQL, BLOB is read as BYTEA, ROW_ID as an identity column, and TEXT sorts by bytes.
-- Rows with a ROW_ID are never deleted, so no number is used twice.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The gate's state.
CREATE TABLE records (site TEXT PRIMARY KEY, record BLOB NOT NULL, saved_at BIGINT) WITHOUT ROWID;
CREATE INDEX records_by_time ON records (saved_at);
CREATE TABLE histories (url TEXT PRIMARY KEY, history BLOB NOT NULL) WITHOUT ROWID;

-- A fleet's state, by the database's clock; empty in a data folder. policy is a JSON object of settings.
CREATE TABLE workers (id TEXT PRIMARY KEY, policy TEXT NOT NULL, seen_at BIGINT NOT NULL, lease_ms BIGINT NOT NULL);
-- holder is the last worker that had it, and fence counts the changes of holder.
CREATE TABLE leases (
    name TEXT PRIMARY KEY, holder TEXT NOT NULL, held BIGINT NOT NULL, fence BIGINT NOT NULL,
    busy_until BIGINT NOT NULL
);
-- When each site is worth asking the gate about, among the workers that have the same list of sites.
CREATE TABLE turns (list TEXT NOT NULL, site TEXT NOT NULL, due_at BIGINT NOT NULL, PRIMARY KEY (list, site));
CREATE INDEX turns_by_time ON turns (list, due_at);
-- Each connection's last transaction, which settles a commit whose answer was lost.
CREATE TABLE commits (link TEXT PRIMARY KEY, serial BIGINT NOT NULL, at BIGINT NOT NULL);

-- What was requested. A receipt without an outcome was under way at a crash.
CREATE TABLE receipts (
    id ROW_ID, sent_at BIGINT NOT NULL, ended_at BIGINT, owner TEXT NOT NULL, site TEXT NOT NULL,
    run BIGINT NOT NULL, kind TEXT NOT NULL, url TEXT NOT NULL, address TEXT NOT NULL,
    rule TEXT NOT NULL, status BIGINT, bytes BIGINT, outcome TEXT
);
CREATE INDEX receipts_by_owner ON receipts (owner, id);
CREATE TABLE robots_files (
    origin TEXT PRIMARY KEY, site TEXT NOT NULL, body BLOB NOT NULL, previous BLOB, changed_at BIGINT NOT NULL
);
CREATE INDEX robots_files_by_site ON robots_files (site);
-- The latest failure of each owner and target, for a reviewer.
CREATE TABLE failures (site TEXT PRIMARY KEY, receipt BIGINT NOT NULL, evidence TEXT NOT NULL);

-- What the operator and shop owners said.
CREATE TABLE orders (site TEXT PRIMARY KEY, opted_out_at BIGINT, suspended_at BIGINT, released_hold BIGINT);
-- kind is 'path' (a pattern that is never requested) or 'product' (a SKU or GTIN that is never shown).
CREATE TABLE exclusions (
    site TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL, since BIGINT NOT NULL, reason TEXT,
    PRIMARY KEY (site, kind, value)
);
-- facts is a JSON object laid over the offer's own; NULL removes the offer. gtin repeats a corrected one.
CREATE TABLE corrections (
    site TEXT NOT NULL, key TEXT NOT NULL, facts TEXT, gtin TEXT, since BIGINT NOT NULL, reason TEXT,
    PRIMARY KEY (site, key)
);
CREATE INDEX corrections_by_gtin ON corrections (gtin);
-- kind is 'opt_out', 'correction' or 'feed'; verdict is NULL until 'accepted' or 'dismissed'.
CREATE TABLE messages (
    id ROW_ID, site TEXT NOT NULL, kind TEXT NOT NULL, url TEXT, text TEXT NOT NULL,
    received_at BIGINT NOT NULL, verdict TEXT
);

-- What the crawl learned. given_feed was accepted by the operator, found_feed by probing.
-- reading is a checksum of the settings under which its pages were read.
CREATE TABLE sites (
    site TEXT PRIMARY KEY, given_feed TEXT, found_feed TEXT, currency TEXT, vat_included BIGINT,
    condition TEXT, hidden BIGINT NOT NULL DEFAULT 0, probed_at BIGINT, reading TEXT
);
-- The frontier, which is also the cursor: the page that has gone unread longest comes first.
-- A page waits while visited_run is NULL. result tells how its last visit ended; fetched_at, receipt and
-- whole describe the last body that it gave, and source is where that came from if it was redirected.
-- shared means that two sitemaps have listed it. hop is where its redirects have led so far, in run hop_run.
CREATE TABLE pages (
    site TEXT NOT NULL, url TEXT NOT NULL, role TEXT NOT NULL, depth BIGINT NOT NULL, rank BIGINT NOT NULL,
    parent TEXT, listed_run BIGINT NOT NULL, visited_run BIGINT, read_at BIGINT NOT NULL DEFAULT 0,
    etag TEXT, last_modified TEXT, checksum TEXT, position BIGINT NOT NULL DEFAULT 0, result TEXT,
    fetched_at BIGINT NOT NULL DEFAULT 0, receipt BIGINT, whole BIGINT NOT NULL DEFAULT 0, source TEXT,
    shared BIGINT NOT NULL DEFAULT 0, hop TEXT, hop_count BIGINT, hop_run BIGINT, PRIMARY KEY (site, url)
);
CREATE INDEX pages_waiting ON pages (site, rank, read_at, depth, position) WHERE visited_run IS NULL;
CREATE INDEX pages_by_parent ON pages (site, parent);
-- Stored responses. A body is kept once per SHA-256, deflated, in parts of bounded size.
CREATE TABLE responses (
    receipt BIGINT PRIMARY KEY, site TEXT NOT NULL, stored_at BIGINT NOT NULL, head TEXT NOT NULL, hash TEXT NOT NULL
);
CREATE INDEX responses_by_hash ON responses (hash);
CREATE TABLE bodies (hash TEXT NOT NULL, part BIGINT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (hash, part));
-- facts is the whole offer as JSON; the columns beside it repeat what is searched. page is the URL
-- that it was read from, and receipt the request whose body held the price. twin is another
-- address of that page.
CREATE TABLE offers (
    site TEXT NOT NULL, key TEXT NOT NULL, page TEXT NOT NULL, facts TEXT NOT NULL, name TEXT, gtin TEXT,
    price TEXT, currency TEXT, seen_at BIGINT NOT NULL, seen_run BIGINT NOT NULL, receipt BIGINT NOT NULL,
    delisted_at BIGINT, variant_of TEXT, twin TEXT, PRIMARY KEY (site, key)
);
CREATE INDEX offers_by_page ON offers (site, page);
CREATE INDEX offers_by_gtin ON offers (gtin) WHERE gtin IS NOT NULL;
-- One row for an offer's first price and for each change.
CREATE TABLE prices (
    site TEXT NOT NULL, key TEXT NOT NULL, receipt BIGINT NOT NULL, seen_at BIGINT NOT NULL,
    price TEXT, currency TEXT, PRIMARY KEY (site, key, receipt)
) WITHOUT ROWID;
CREATE TABLE thumbnails (site TEXT NOT NULL, url TEXT NOT NULL, jpeg BLOB NOT NULL, PRIMARY KEY (site, url));
