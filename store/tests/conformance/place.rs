//! An empty database of either kind, and a way to look into it that does not use the crate.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use mannerly_std::PolicyFile;
use mannerly_std::journal::{Journal, Sending};
use mannerly_store::Database;
use postgres::{Client, NoTls, SimpleQueryMessage};
use rusqlite::types::ValueRef;
use tempfile::TempDir;

pub const SITE: &str = "shop.example";

pub enum Place {
    Folder(TempDir),
    Server(String),
}

impl Place {
    pub fn folder() -> Self {
        Self::Folder(TempDir::new().unwrap())
    }

    /// A schema of its own, which is much quicker to make than a database.
    pub fn server() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("test_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let url = format!("{}/postgres?options=-csearch_path%3D{name}", variable("MANNERLY_TEST_POSTGRES"));
        let place = Self::Server(url);
        place.rows(&format!("CREATE SCHEMA {name}"));
        place
    }

    pub fn url(&self) -> &str {
        let Self::Server(url) = self else { panic!("a folder has no URL") };
        url
    }

    pub fn path(&self) -> PathBuf {
        let Self::Folder(folder) = self else { panic!("a server has no folder") };
        folder.path().join("data")
    }

    pub fn try_open(&self) -> Result<Database, mannerly_store::Error> {
        match self {
            Self::Folder(_) => Database::open_folder(&self.path()),
            Self::Server(url) => Database::connect(url),
        }
    }

    pub fn open(&self) -> Database {
        self.try_open().unwrap()
    }

    pub fn journal(&self) -> Box<dyn Journal> {
        self.open().journal(&policy("")).unwrap()
    }

    /// Runs one statement. Each row is its columns as text, joined by `|`.
    pub fn rows(&self, text: &str) -> Vec<String> {
        let Self::Server(url) = self else { return self.sqlite_rows(text) };
        let line = |message| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|at| row.get(at).unwrap_or("NULL")).collect::<Vec<_>>().join("|"))
            }
            _ => None,
        };
        Client::connect(url, NoTls)
            .unwrap()
            .simple_query(text)
            .unwrap()
            .into_iter()
            .filter_map(line)
            .collect()
    }

    fn sqlite_rows(&self, text: &str) -> Vec<String> {
        let show = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Text(text) => String::from_utf8(text.to_vec()).unwrap(),
            ValueRef::Blob(bytes) => bytes.iter().fold("\\x".into(), |hex, byte| format!("{hex}{byte:02x}")),
            _ => "NULL".to_owned(),
        };
        let connection = rusqlite::Connection::open(self.path().join("mannerly.db")).unwrap();
        let mut statement = connection.prepare(text).unwrap();
        let columns = statement.column_count();
        let rows = statement.query_map((), |row| {
            Ok((0..columns).map(|at| show(row.get_ref(at).unwrap())).collect::<Vec<_>>().join("|"))
        });
        rows.unwrap().map(Result::unwrap).collect()
    }
}

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; .ci/postgres sets it"))
}

pub fn policy(extra: &str) -> PolicyFile {
    let bot = r#"bot = { name = "TestBot", url = "https://example.org/bot" }"#;
    PolicyFile::parse(&format!("preset = \"rotation\"\n{bot}\n{extra}")).unwrap()
}

pub fn request(url: &str) -> Sending<'_> {
    Sending::new(SITE, url, Ipv4Addr::new(192, 0, 2, 1).into())
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(30), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
