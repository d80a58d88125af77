-- A data folder of format 1, after one crawl that ended in a hold, an opt-out and an exclusion. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE bodies (hash TEXT NOT NULL, part BIGINT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (hash, part));
INSERT INTO "bodies" VALUES('5075849596e92e8d37abee8aba01116471396350d88de8ba5a6c689c79d2f843',0,X'45CFD10A823014C6F15719E7B670CA2C4A4C82882E8BA0071873E642B7B11D2111DF3D8E41DDFEFE9C035FD962DF556554C17864387A7D00E97D679444E32CEFEAD52B3A0BD50447E52CEA3742C1A045F4B1E03CAA56F73271E1096B0647BAA77C0BAE1E149259D92F74095A5B865A123ED1D84C10E769BA15BB4C08B1171925D7343A4428D8F47F7725A3E883518BE4C926FDC16908415B3552383FEE30CF25FF0EAA4ABEECFB00');
CREATE TABLE commits (link TEXT PRIMARY KEY, serial BIGINT NOT NULL, at BIGINT NOT NULL);
CREATE TABLE corrections (
    site TEXT NOT NULL, key TEXT NOT NULL, facts TEXT, gtin TEXT, since BIGINT NOT NULL, reason TEXT,
    PRIMARY KEY (site, key)
);
CREATE TABLE exclusions (
    site TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL, since BIGINT NOT NULL, reason TEXT,
    PRIMARY KEY (site, kind, value)
);
INSERT INTO "exclusions" VALUES('shop.example','path','/outlet',1798226944061,NULL);
CREATE TABLE failures (site TEXT PRIMARY KEY, receipt BIGINT NOT NULL, evidence TEXT NOT NULL);
INSERT INTO "failures" VALUES('shop.example',4,'HTTP 403
server: shop
date: Fri, 25 Dec 2026 19:29:03 GMT
content-type: text/html
content-length: 2

No');
CREATE TABLE histories (url TEXT PRIMARY KEY, history BLOB NOT NULL) WITHOUT ROWID;
INSERT INTO "histories" VALUES('http://shop.example:33119/sitemap.xml',X'010000000FC42E6B000000000000000000000000');
INSERT INTO "histories" VALUES('http://shop.example:33119/p/tea',X'010000000FC42E6B000000000000000000000000');
INSERT INTO "histories" VALUES('http://shop.example:33119/p/refused',X'010000000FC42E6B000000000000000000000000');
CREATE TABLE leases (
    name TEXT PRIMARY KEY, holder TEXT NOT NULL, held BIGINT NOT NULL, fence BIGINT NOT NULL,
    busy_until BIGINT NOT NULL
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, site TEXT NOT NULL, kind TEXT NOT NULL, url TEXT, text TEXT NOT NULL,
    received_at BIGINT NOT NULL, verdict TEXT
);
CREATE TABLE offers (
    site TEXT NOT NULL, key TEXT NOT NULL, page TEXT NOT NULL, facts TEXT NOT NULL, name TEXT, gtin TEXT,
    price TEXT, currency TEXT, seen_at BIGINT NOT NULL, seen_run BIGINT NOT NULL, receipt BIGINT NOT NULL,
    delisted_at BIGINT, variant_of TEXT, twin TEXT, PRIMARY KEY (site, key)
);
INSERT INTO "offers" VALUES('shop.example','4da617c08607','http://shop.example:33119/p/tea','{"name":"Green tea","price":"4.50","currency":"EUR","was_price":null,"sku":null,"gtin":"4006381333931","brand":null,"availability":null,"url":"http://shop.example:33119/p/tea","source":"json_ld","item_id":null,"model":null,"condition":null,"vat_included":null,"shipping":null,"image_url":null,"from_price":null,"quantity":null,"unit_price":null,"unit":null,"multi_buy":null,"percent_off":null,"member_price":null,"plus_deposit":null,"deposit":null,"valid_from":null,"valid_to":null,"chain":null,"area":null,"reservations":null,"section":null}','Green tea','04006381333931','4.50','EUR',1798226943752,1,3,NULL,NULL,NULL);
CREATE TABLE orders (site TEXT PRIMARY KEY, opted_out_at BIGINT, suspended_at BIGINT, released_hold BIGINT);
INSERT INTO "orders" VALUES('gone.example',1798226943965,NULL,NULL);
CREATE TABLE pages (
    site TEXT NOT NULL, url TEXT NOT NULL, role TEXT NOT NULL, depth BIGINT NOT NULL, rank BIGINT NOT NULL,
    parent TEXT, listed_run BIGINT NOT NULL, visited_run BIGINT, read_at BIGINT NOT NULL DEFAULT 0,
    etag TEXT, last_modified TEXT, checksum TEXT, position BIGINT NOT NULL DEFAULT 0, result TEXT,
    fetched_at BIGINT NOT NULL DEFAULT 0, receipt BIGINT, whole BIGINT NOT NULL DEFAULT 0, source TEXT,
    shared BIGINT NOT NULL DEFAULT 0, hop TEXT, hop_count BIGINT, hop_run BIGINT, PRIMARY KEY (site, url)
);
INSERT INTO "pages" VALUES('shop.example','http://shop.example:33119/sitemap.xml','sitemap',0,900,NULL,1,1,1798226943721,NULL,NULL,NULL,0,'read',1798226943721,2,1,NULL,0,NULL,NULL,NULL);
INSERT INTO "pages" VALUES('shop.example','http://shop.example:33119/p/tea','listed',0,2000,'http://shop.example:33119/sitemap.xml',1,1,1798226943752,NULL,NULL,'5075849596e92e8d37abee8aba01116471396350d88de8ba5a6c689c79d2f843',0,'read',1798226943752,3,1,NULL,0,NULL,NULL,NULL);
INSERT INTO "pages" VALUES('shop.example','http://shop.example:33119/p/refused','listed',0,2000,'http://shop.example:33119/sitemap.xml',1,1,1798226943826,NULL,NULL,NULL,1,'failed',0,NULL,0,NULL,0,NULL,NULL,NULL);
CREATE TABLE prices (
    site TEXT NOT NULL, key TEXT NOT NULL, receipt BIGINT NOT NULL, seen_at BIGINT NOT NULL,
    price TEXT, currency TEXT, PRIMARY KEY (site, key, receipt)
) WITHOUT ROWID;
INSERT INTO "prices" VALUES('shop.example','4da617c08607',3,1798226943752,'4.50','EUR');
CREATE TABLE receipts (
    id INTEGER PRIMARY KEY, sent_at BIGINT NOT NULL, ended_at BIGINT, owner TEXT NOT NULL, site TEXT NOT NULL,
    run BIGINT NOT NULL, kind TEXT NOT NULL, url TEXT NOT NULL, address TEXT NOT NULL,
    rule TEXT NOT NULL, status BIGINT, bytes BIGINT, outcome TEXT
);
INSERT INTO "receipts" VALUES(1,1798226943629,1798226943697,'shop.example','shop.example',1,'robots','http://shop.example:33119/robots.txt','127.0.0.1','robots.txt is always allowed',200,33,'ok');
INSERT INTO "receipts" VALUES(2,1798226943709,1798226943721,'shop.example','shop.example',1,'sitemap','http://shop.example:33119/sitemap.xml','127.0.0.1','no rule applies',200,179,'ok');
INSERT INTO "receipts" VALUES(3,1798226943742,1798226943752,'shop.example','shop.example',1,'page','http://shop.example:33119/p/tea','127.0.0.1','no rule applies',200,230,'ok');
INSERT INTO "receipts" VALUES(4,1798226943774,1798226943826,'shop.example','shop.example',1,'page','http://shop.example:33119/p/refused','127.0.0.1','no rule applies',403,2,'forbidden');
CREATE TABLE records (site TEXT PRIMARY KEY, record BLOB NOT NULL, saved_at BIGINT) WITHOUT ROWID;
INSERT INTO "records" VALUES('shop.example',X'01B1BEB6F5AA340A01000000E3DACC14E3DACC140402BC0300000001019303FF87BBD9060100000000000076EA9481',1798226943793);
CREATE TABLE responses (
    receipt BIGINT PRIMARY KEY, site TEXT NOT NULL, stored_at BIGINT NOT NULL, head TEXT NOT NULL, hash TEXT NOT NULL
);
INSERT INTO "responses" VALUES(3,'shop.example',1798226943752,'HTTP/1.1 200 OK
server: shop
date: Fri, 25 Dec 2026 19:29:03 GMT
content-type: text/html
content-length: 230

','5075849596e92e8d37abee8aba01116471396350d88de8ba5a6c689c79d2f843');
CREATE TABLE robots_files (
    origin TEXT PRIMARY KEY, site TEXT NOT NULL, body BLOB NOT NULL, previous BLOB, changed_at BIGINT NOT NULL
);
INSERT INTO "robots_files" VALUES('http://shop.example:33119','shop.example',X'557365722D6167656E743A202A0A446973616C6C6F773A202F707269766174650A',NULL,1798226943697);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('format','1');
CREATE TABLE sites (
    site TEXT PRIMARY KEY, given_feed TEXT, found_feed TEXT, currency TEXT, vat_included BIGINT,
    condition TEXT, hidden BIGINT NOT NULL DEFAULT 0, probed_at BIGINT, reading TEXT
);
CREATE TABLE thumbnails (site TEXT NOT NULL, url TEXT NOT NULL, jpeg BLOB NOT NULL, PRIMARY KEY (site, url));
CREATE TABLE turns (list TEXT NOT NULL, site TEXT NOT NULL, due_at BIGINT NOT NULL, PRIMARY KEY (list, site));
CREATE TABLE workers (id TEXT PRIMARY KEY, policy TEXT NOT NULL, seen_at BIGINT NOT NULL, lease_ms BIGINT NOT NULL);
CREATE INDEX records_by_time ON records (saved_at);
CREATE INDEX turns_by_time ON turns (list, due_at);
CREATE INDEX receipts_by_owner ON receipts (owner, id);
CREATE INDEX robots_files_by_site ON robots_files (site);
CREATE INDEX corrections_by_gtin ON corrections (gtin);
CREATE INDEX pages_waiting ON pages (site, rank, read_at, depth, position) WHERE visited_run IS NULL;
CREATE INDEX pages_by_parent ON pages (site, parent);
CREATE INDEX responses_by_hash ON responses (hash);
CREATE INDEX offers_by_page ON offers (site, page);
CREATE INDEX offers_by_gtin ON offers (gtin) WHERE gtin IS NOT NULL;
COMMIT;
