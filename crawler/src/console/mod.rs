//! The operator's console, and the separate listener for shop owners.

mod access;
mod actions;
mod chart;
mod deal;
mod evidence;
mod exclusions;
pub mod guard;
pub mod listener;
mod metrics;
mod notices;
mod offer;
mod offers;
mod owners;
mod review;
mod sites;
mod state;
mod view;

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Router, middleware};
use mannerly_std::PolicyFile;
use mannerly_store::Database;

use crate::admin::Admin;
use crate::api;
use crate::output::note;
use crate::usage::Usage;
use guard::Guard;
use listener::address;
use listener::{FOR_PAGES, FORM_BYTES, Listener};
use notices::Notices;
use state::Console;
use view::Problem;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Console")]
pub struct ConsoleArgs {
    /// Where the console listens; any address but loopback needs a token
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// A secret of at least 16 characters to sign in with
    #[arg(long, env = "MANNERLY_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// A host name that the console answers to, besides localhost and IP addresses; repeatable
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Also serve the bot's page, its public keys and the shop owners' form, and nothing else, on this address
    #[arg(long, value_name = "IP:PORT", value_parser = address)]
    owners: Option<SocketAddr>,
    /// A proxy in front of --owners whose X-Forwarded-For header names the sender; repeatable
    #[arg(long, value_name = "IP", default_values = ["127.0.0.1", "::1"])]
    trusted_proxy: Vec<IpAddr>,
    /// Convert currencies in comparisons with this XML or CSV file of the European Central Bank
    #[arg(long, value_name = "FILE", env = "MANNERLY_RATES")]
    rates: Option<PathBuf>,
}

impl ConsoleArgs {
    /// Refuses a wrong call before anything is opened.
    pub fn check(&self) -> Result<(), Usage> {
        guard::check(self.listen, self.token.as_deref())
    }
}

/// The listeners, with what outlasts a change of policy: sessions, notices and the owners' allowances.
pub struct Listeners {
    database: Database,
    guard: Arc<Guard>,
    notices: Arc<Notices>,
    rates: Option<PathBuf>,
    console: Listener,
    owners: Option<(Listener, Arc<owners::Senders>)>,
}

/// Starts the listeners, which serve until the process ends.
pub fn spawn(
    args: &ConsoleArgs,
    database: Database,
    policy: Option<PolicyFile>,
) -> anyhow::Result<Listeners> {
    args.check()?;
    crate::admin::search::keep_index_fresh(database.clone())?;
    let admin = Arc::new(Admin { database: database.clone(), policy });
    let mut owners = None;
    if let Some(address) = args.owners {
        let senders = Arc::new(owners::Senders::new(&args.trusted_proxy));
        let listener =
            listener::start(address, "--owners", FOR_PAGES, owners::routes(admin.clone(), senders.clone())?)?;
        note(format_args!("Shop owners' page: http://{}/", listener.address));
        owners = Some((listener, senders));
    }
    let (guard, notices) =
        (Arc::new(Guard::new(args.token.as_deref(), &args.allow_host)), Arc::<Notices>::default());
    let console = Arc::new(Console {
        admin,
        guard: guard.clone(),
        notices: notices.clone(),
        rates: args.rates.clone(),
    });
    let console = listener::start(args.listen, "--listen", FOR_PAGES, routes(console))?;
    note(format_args!("Console: http://{}/", console.address));
    Ok(Listeners { database, guard, notices, rates: args.rates.clone(), console, owners })
}

impl Listeners {
    pub fn set_policy(&self, policy: PolicyFile) -> anyhow::Result<()> {
        let admin = Arc::new(Admin { database: self.database.clone(), policy: Some(policy) });
        if let Some((listener, senders)) = &self.owners {
            listener.set_routes(owners::routes(admin.clone(), senders.clone())?);
        }
        let console = Console {
            admin,
            guard: self.guard.clone(),
            notices: self.notices.clone(),
            rates: self.rates.clone(),
        };
        self.console.set_routes(routes(Arc::new(console)));
        Ok(())
    }

    pub fn is_serving(&self) -> bool {
        !self.console.thread.is_finished()
    }
}

fn routes(console: Arc<Console>) -> Router {
    let file =
        |content_type, text| get(move || async move { ([(header::CONTENT_TYPE, content_type)], text) });
    Router::new()
        .route("/", get(sites::list))
        .route("/site", get(sites::one))
        .route("/review", get(review::waiting))
        .route("/review/answered", get(review::answered))
        .route("/exclusions", get(exclusions::list))
        .route("/erase", get(exclusions::confirm_erasure))
        .route("/offers", get(offers::search))
        .route("/offers/{id}", get(offer::one))
        .route("/offers/{id}/thumbnail", get(offer::thumbnail))
        .route("/evidence/{receipt}", get(evidence::show))
        .route("/evidence/{receipt}/download", get(evidence::download))
        .nest_service(api::PATH, api::routes(console.admin.clone()))
        .route("/metrics", get(metrics::render))
        .route("/actions/{action}", post(actions::carry_out))
        .fallback(|| async { Problem::new(StatusCode::NOT_FOUND, "There is no such page.") })
        .layer(middleware::from_fn_with_state(console.clone(), access::require_token))
        .route("/sign-in", get(|| async { Redirect::to("/") }).post(access::sign_in))
        .route("/sign-out", post(access::sign_out))
        .route(
            "/style.css",
            file("text/css; charset=utf-8", include_str!("../../templates/console/style.css")),
        )
        .route("/icon.svg", file("image/svg+xml", include_str!("../../templates/console/icon.svg")))
        .layer(DefaultBodyLimit::max(FORM_BYTES))
        .layer(middleware::from_fn_with_state(console.clone(), access::check_origin))
        .layer(middleware::from_fn_with_state(console.clone(), view::frame_errors))
        .layer(middleware::map_response(|response| async {
            listener::add_security_headers(response, guard::CONTENT_POLICY)
        }))
        .with_state(console)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_but_loopback_needs_a_long_token() {
        let is_accepted = |listen: &str, token: Option<&str>| {
            let (listen, token) = (listen.parse().unwrap(), token.map(str::to_owned));
            ConsoleArgs {
                listen,
                token,
                allow_host: Vec::new(),
                owners: None,
                trusted_proxy: Vec::new(),
                rates: None,
            }
            .check()
            .is_ok()
        };
        assert!(is_accepted("127.0.0.1:1", None) && is_accepted("[::1]:1", None));
        for listen in ["0.0.0.0:1", "[::]:1"] {
            assert!(!is_accepted(listen, None) && !is_accepted(listen, Some("short")));
            assert!(is_accepted(listen, Some("sixteen-letters!")));
        }
    }
}
