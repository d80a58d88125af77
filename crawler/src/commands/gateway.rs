//! `mannerly gateway`.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mannerly_session::{Error, Session};

use super::args::{DataArgs, PolicyArgs};
use super::crawl_args::NetworkArgs;
use crate::console::{guard, listener};
use crate::crawl::{Retention, signals};
use crate::gateway;
use crate::output::{note, one_line};
use crate::usage::Usage;

const STOP_POLL: Duration = Duration::from_millis(50);
/// Receipts are kept for as long as under a crawl.
const PRUNE_EVERY: Duration = Duration::from_mins(10);
/// A little more than the time that a request under way gets after a stop.
const LAST_ANSWERS: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
#[command(
    after_help = r#"POST /fetch with {"url": "..."} answers with the shop's response, or with 423 and the reason for a denial.
POST /end-runs says that a pass over the sites is done.

Examples:
  mannerly gateway
  MANNERLY_TOKEN="$(cat token)" mannerly gateway --listen 0.0.0.0:8090"#
)]
pub struct Args {
    /// Where to listen; any address but loopback needs a token
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8090", value_parser = listener::address)]
    listen: SocketAddr,
    /// A secret of at least 16 characters, which callers send as a bearer token
    #[arg(long, env = "MANNERLY_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The longest gap or pause to wait out; a longer one is a denial
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=3600))]
    patience: u64,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    data: DataArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    guard::check(args.listen, args.token.as_deref())?;
    let (policy, mut options) = (args.policy.load_with_lists()?, args.network.options(&args.data));
    options.patience = Duration::from_secs(args.patience);
    let (database, retention) = (args.data.create()?, Retention::new(policy.job()));
    let session = match Session::with_database(policy, database.clone(), options) {
        Err(Error::Setup(problem)) => return Err(Usage(problem).into()),
        session => Arc::new(session?),
    };
    signals::stop_on_signal(session.client())?;
    let routes = gateway::routes(session.clone(), args.token.as_deref());
    let listener = listener::start(args.listen, "--listen", gateway::capacity(), routes)?;
    note(format_args!("Gateway: http://{}/fetch", listener.address));

    let mut prune_at = Instant::now();
    while !session.client().is_stopped() {
        if prune_at <= Instant::now() {
            retention
                .prune(&database)
                .unwrap_or_else(|error| note(format_args!("error: {}", one_line(&error))));
            prune_at = Instant::now() + PRUNE_EVERY;
        }
        anyhow::ensure!(!listener.thread.is_finished(), "the listener has failed");
        std::thread::sleep(STOP_POLL);
    }
    // Whatever is still fetching holds the session.
    listener.set_routes(gateway::stopping());
    let stopped = Instant::now();
    while Arc::strong_count(&session) > 1 && stopped.elapsed() < LAST_ANSWERS {
        std::thread::sleep(STOP_POLL);
    }
    session.client().keeper().rest()?;
    note("Stopped. The next start resumes any run that was under way.");
    Ok(ExitCode::SUCCESS)
}
