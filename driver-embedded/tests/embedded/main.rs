//! The embedded driver on the host: against scripted streams and flash, and against loopback shops.

mod asynch;
mod box_file;
#[path = "../../examples/tls/connector.rs"]
mod connector;
mod flash;
mod http;
mod links;
mod mock_flash;
mod politeness;
mod rig;
mod same_requests;
mod tls;
