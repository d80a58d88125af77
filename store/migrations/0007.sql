-- The validators of the last answer that another fetcher was given. They are apart from those in pages, which stand
-- for the offers that a crawl has stored.
CREATE TABLE validators (url TEXT PRIMARY KEY, site TEXT NOT NULL, etag TEXT, last_modified TEXT);
