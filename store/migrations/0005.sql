-- A removal no longer takes the place of the corrected facts, so that undoing it brings them back.
ALTER TABLE corrections ADD COLUMN removed_at BIGINT;
UPDATE corrections SET removed_at = since WHERE facts IS NULL;
-- A JSON object that says for each corrected field, and for the removal, when and why it was made.
ALTER TABLE corrections ADD COLUMN notes TEXT;
