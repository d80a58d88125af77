-- What tells two addresses of one product apart from two products. product_name and product_code are checksums
-- of the page's names and of its codes, each with its prices. product_url is the address that the product calls
-- its own, and product_slug the part of it that every other address of the product is likely to have.
ALTER TABLE pages ADD COLUMN product_name TEXT;
ALTER TABLE pages ADD COLUMN product_code TEXT;
ALTER TABLE pages ADD COLUMN product_url TEXT;
ALTER TABLE pages ADD COLUMN product_slug TEXT;
-- The page that is read in this one's place.
ALTER TABLE pages ADD COLUMN copy_of TEXT;
CREATE INDEX pages_by_product_name ON pages (site, product_name) WHERE product_name IS NOT NULL;
CREATE INDEX pages_by_product_code ON pages (site, product_code) WHERE product_code IS NOT NULL;
CREATE INDEX pages_by_product_slug ON pages (site, product_slug) WHERE product_slug IS NOT NULL;
CREATE INDEX pages_by_original ON pages (site, copy_of) WHERE copy_of IS NOT NULL;
-- What the site's last visit left undone, or why it gave no offers.
ALTER TABLE sites ADD COLUMN remark TEXT;
