//! `mannerly robots`.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use mannerly_core::robots::{Agent, Rules};

use crate::input;
use crate::output::{note, plain};
use crate::robots::{Compiled, path_and_query};
use crate::usage::Usage;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly robots robots.txt --agent ExampleBot /shoes 'https://shop.example/search?q=tea'
  mannerly robots robots.txt --agent ExampleBot < paths.txt")]
pub struct Args {
    /// A saved robots.txt; - for standard input
    file: PathBuf,
    /// The bot's name
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// A name whose group applies when none has the present name; repeatable
    #[arg(long, value_name = "NAME")]
    former_name: Vec<String>,
    /// A path must pass the `*` group as well as the bot's own
    #[arg(long)]
    both_groups: bool,
    /// Paths or URLs; read from standard input when none are given
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.agent.trim().is_empty() {
        return Err(Usage("--agent is empty; give the bot's name, such as ExampleBot".into()).into());
    }
    if args.paths.is_empty() && input::is_stdin(&args.file) {
        return Err(Usage("standard input holds robots.txt, so give the paths as arguments".into()).into());
    }
    let former_names = args.former_name.join(" ");
    let agent = Agent::new(args.agent.trim()).former_names(&former_names).both_groups(args.both_groups);
    let compiled = Compiled::read(agent, &args.file)?;
    let rules = compiled.rules();

    let mut out = BufWriter::new(io::stdout().lock());
    for path in &args.paths {
        judge(&rules, path, &mut out)?;
    }
    if args.paths.is_empty() {
        let mut input = BufReader::new(io::stdin().lock());
        let mut line = Vec::new();
        while input.read_until(b'\n', &mut line)? > 0 {
            ensure!(!line.contains(&0), "the paths are not UTF-8 text; save them as that");
            let text = String::from_utf8_lossy(&line);
            let paths = text.trim_start_matches('\u{feff}').split('\r').map(str::trim_ascii);
            for path in paths.filter(|path| !path.is_empty()) {
                judge(&rules, path, &mut out)?;
            }
            // Whoever writes one path at a time is waiting for its answer.
            if input.buffer().is_empty() {
                out.flush()?;
            }
            line.clear();
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn judge(rules: &Rules<'_>, given: &str, out: &mut impl Write) -> io::Result<()> {
    let path = path_and_query(given);
    if !given.starts_with('/') && !given.contains("://") && given.contains('.') {
        note(format_args!("warning: {given} is read as the path {path}; begin a URL with https://"));
    }
    let verdict = rules.check(&path);
    let word = if verdict.allowed() { "allow" } else { "deny" };
    match verdict.rule() {
        Some(_) if rules.is_unreadable() => {
            writeln!(out, "{word}\t{}\trobots.txt is unreadable, because it is not UTF-8 text", plain(given))
        }
        Some(rule) => writeln!(out, "{word}\t{}\t{rule}", plain(given)),
        None => writeln!(out, "{word}\t{}\tno rule applies", plain(given)),
    }
}
