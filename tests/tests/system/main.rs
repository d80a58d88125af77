//! Whole-system tests: the real client and command against shops on loopback.

mod audit;
mod bench;
mod blame;
mod client;
mod connections;
mod crashes;
mod crawling;
mod discovering;
mod fleet;
mod judging;
mod limits;
mod menus;
mod nginx;
mod operator;
mod oscar;
mod platforms;
mod presets;
mod redirects;
mod revisits;
mod scheduling;
mod shops;
mod slow_disks;
mod storage;
mod stores;
