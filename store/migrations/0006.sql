-- The latest row of the change log in which a correction changed a price or the stock. Later rows hold the shop's
-- terms, and are corrected as they are read.
ALTER TABLE corrections ADD COLUMN last_change BIGINT;

-- How far each webhook has been served. name is a checksum of its address, and cases a JSON list of the cases for
-- review that it was told of. In a fleet, sender has it to itself until busy_until.
CREATE TABLE webhooks (
    name TEXT PRIMARY KEY, last_change BIGINT NOT NULL, cases TEXT NOT NULL, sender TEXT, busy_until BIGINT
);

-- The search index, which can be rebuilt from the offers. A crawl does not write it; it follows the change log.
-- words holds an offer's name, codes and address, of which the first two end at these characters.
CREATE TABLE search_texts (
    id ROW_ID, site TEXT NOT NULL, key TEXT NOT NULL, words TEXT NOT NULL, name_end BIGINT NOT NULL,
    codes_end BIGINT NOT NULL, UNIQUE (site, key)
);
CREATE TABLE search_progress (last_change BIGINT NOT NULL);
INSERT INTO search_progress VALUES (0);
-- Offers that have changed in a way that the log does not show, such as in their name.
CREATE TABLE search_queue (site TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (site, key)) WITHOUT ROWID;

-- Each database runs the lines that begin with its name. Both index every run of three characters, so that a part
-- of a word is found. PostgreSQL's own extension for that may not be installed.
--sqlite CREATE VIRTUAL TABLE search_index USING fts5 (
--sqlite     words, content = search_texts, content_rowid = id, detail = none, columnsize = 0,
--sqlite     tokenize = 'trigram case_sensitive 1'
--sqlite );
--sqlite CREATE TRIGGER search_forget AFTER DELETE ON search_texts BEGIN
--sqlite     INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.id, old.words);
--sqlite END;
--postgres CREATE FUNCTION trigrams (words text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT COST 10000 AS
--postgres     'SELECT array_to_tsvector(ARRAY(SELECT substr(words, n, 3) FROM generate_series(1, length(words) - 2) n))';
--postgres CREATE INDEX search_index ON search_texts USING gin (trigrams(words));
