//! The real command, in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use toml::Table;

/// The command under test: `MANNERLY_BIN`, or else a fresh debug build.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::var_os("MANNERLY_BIN").map_or_else(build, PathBuf::from));
    &BINARY
}

/// Cargo builds a binary only for its own package's tests. With the workspace and its tests selected,
/// features are unified as in `cargo test --workspace`, so nothing is compiled twice.
fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--workspace", "--bin", "mannerly", "--test", "system", "--message-format=json"]);
    // Build scripts watch these, and would run again if they saw this test's values.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().expect("cargo runs");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let messages = String::from_utf8_lossy(&built.stdout).into_owned();
    let mut artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let binary = artifacts
        .find(|artifact| artifact["target"]["name"] == "mannerly" && artifact["executable"].is_string());
    binary.expect("cargo names the binary")["executable"].as_str().unwrap().into()
}

/// What the command printed.
#[derive(Debug)]
pub struct Output {
    /// The exit status; -1 after a signal.
    pub code: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// A temporary folder with a policy for `TestBot`.
pub struct Workdir {
    folder: TempDir,
    /// The database that takes the place of the data folder.
    database: Option<String>,
}

impl Workdir {
    /// The preset with open windows, a 20 ms gap and no time between runs, unless `extra` (TOML) says
    /// otherwise.
    pub fn new(preset: &str, extra: &str) -> Self {
        let workdir = Self { folder: TempDir::new().unwrap(), database: None };
        workdir.set_policy(preset, extra);
        workdir
    }

    /// Makes its commands use a new database on the server that `.ci/postgres` starts.
    pub fn on_postgres(self) -> Self {
        let server =
            std::env::var("MANNERLY_TEST_POSTGRES").expect(".ci/postgres sets MANNERLY_TEST_POSTGRES");
        let name = format!("work_{}", fastrand::u64(..));
        let made = Command::new("psql")
            .args([format!("{server}/postgres"), format!("-cCREATE DATABASE {name}")])
            .output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        Self { database: Some(format!("{server}/{name}")), ..self }
    }

    /// Replaces the policy.
    pub fn set_policy(&self, preset: &str, extra: &str) {
        std::fs::write(self.path().join("mannerly.toml"), Self::policy(preset, extra)).unwrap();
    }

    /// The text of the policy that [`new`](Self::new) writes.
    pub fn policy(preset: &str, extra: &str) -> String {
        let mut policy: Table = extra.parse().unwrap();
        policy.insert("preset".to_owned(), preset.into());
        let defaults = toml::toml! {
            bot = { name = "TestBot", url = "https://example.org/bot", email = "bot@example.org" }
            pace = { interval = "20ms" }
            schedule = { every = "0s", windows = [] }
        };
        for (section, settings) in defaults {
            let table = policy.entry(section).or_insert_with(|| Table::new().into()).as_table_mut().unwrap();
            for (key, value) in settings.as_table().unwrap() {
                table.entry(key).or_insert_with(|| value.clone());
            }
        }
        policy.to_string()
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The command, ready to run in this folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(args).current_dir(self.path()).env_remove("MANNERLY_DATABASE").stdin(Stdio::null());
        command.envs(self.database.iter().map(|url| ("MANNERLY_DATABASE", url)));
        command
    }

    /// Runs the command to its end.
    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap().into()
    }

    /// Runs `crawl --allow-private` with these URLs or flags, and expects success.
    pub fn crawl(&self, urls: &[&str]) -> Output {
        let output = self.run(&[&["crawl", "--allow-private"], urls].concat());
        assert_eq!(output.code, 0, "{output:#?}");
        output
    }

    /// Runs a command with `--format jsonl`, expects success, and parses its lines.
    pub fn json(&self, args: &[&str]) -> Vec<Value> {
        let output = self.run(&[args, &["--format", "jsonl"]].concat());
        assert_eq!(output.code, 0, "{output:#?}");
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
