//! How to put the gate inside your own fetcher.
