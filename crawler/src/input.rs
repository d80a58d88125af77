//! The files that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::usage::Usage;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read>, Usage> {
    Ok(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(file(path)?) })
}

pub fn file(path: &Path) -> Result<File, Usage> {
    let opened = if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
    opened.map_err(|error| {
        let name = path.display().to_string();
        let advice = match error.kind() {
            _ if name.contains("://") => "this command fetches nothing, so save it and give the file",
            io::ErrorKind::IsADirectory => "name a file in it",
            io::ErrorKind::PermissionDenied => "run this as a user who may read it",
            _ => "check the path",
        };
        Usage(format!("cannot read {name}: {error}; {advice}"))
    })
}

/// The same bytes, except that UTF-16, which PowerShell writes, becomes UTF-8.
pub fn text(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes)
}
