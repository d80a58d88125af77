//! Keeps records, receipts, responses and offers in SQLite or PostgreSQL.
