//! `mannerly robots`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use mannerly_core::robots::{self, Agent, Compiler, Rules};

use crate::cli::Usage;
use crate::output::plain;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly robots robots.txt --agent ExampleBot /shoes 'https://shop.example/search?q=tea'
  mannerly robots robots.txt --agent ExampleBot < paths.txt")]
pub struct Args {
    /// A saved robots.txt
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
    let mut file = Vec::new();
    // One byte more tells the compiler that the last line was cut off.
    File::open(&args.file)
        .and_then(|opened| opened.take(robots::MAX_BYTES as u64 + 1).read_to_end(&mut file))
        .with_context(|| format!("cannot read {}", args.file.display()))?;
    let former_names = args.former_name.join(" ");
    let agent = Agent::new(args.agent.trim()).former_names(&former_names).both_groups(args.both_groups);
    let mut buffer = vec![0; robots::buffer_size(file.len())];
    let mut compiler = Compiler::new(agent, &mut buffer);
    compiler.push(&file);
    let rules = compiler.finish();

    let mut out = BufWriter::new(io::stdout().lock());
    for path in &args.paths {
        judge(&rules, path, &mut out)?;
    }
    if args.paths.is_empty() {
        let mut input = BufReader::new(io::stdin().lock());
        let mut line = Vec::new();
        while input.read_until(b'\n', &mut line)? > 0 {
            let text = String::from_utf8_lossy(&line);
            let path = text.trim_start_matches('\u{feff}').trim_ascii();
            if !path.is_empty() {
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
    let verdict = rules.check(&path_and_query(given));
    let word = if verdict.allowed() { "allow" } else { "deny" };
    match verdict.rule() {
        Some(rule) => writeln!(out, "{word}\t{}\t{rule}", plain(given)),
        None => writeln!(out, "{word}\t{}\tno rule matches", plain(given)),
    }
}

/// What a request for this path or URL would carry, in the spelling given.
pub fn path_and_query(given: &str) -> String {
    let given = given.split('#').next().unwrap_or_default();
    let path = match given.split_once("://") {
        Some((scheme, rest)) if scheme.chars().all(|c| c.is_ascii_alphabetic()) => {
            rest.find(['/', '?']).map_or("", |start| &rest[start..])
        }
        _ => given,
    };
    if path.starts_with('/') { path.to_owned() } else { format!("/{path}") }
}
