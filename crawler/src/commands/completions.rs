//! `mannerly completions`.

use std::io::{self, Write};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly completions bash > ~/.local/share/bash-completion/completions/mannerly
  mannerly completions fish > ~/.config/fish/completions/mannerly.fish")]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: Args, all: &clap::Command) -> anyhow::Result<ExitCode> {
    // The generator would offer hidden commands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set());
    let command = clap::Command::new("mannerly").version(env!("CARGO_PKG_VERSION"));
    let mut command = command.args(all.get_arguments()).subcommands(shown);
    // The generator panics if a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "mannerly", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
