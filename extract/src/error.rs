/// Why a document, or one item in it, could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text names the place and the cause, for the user to read.
    #[error("{0}")]
    Malformed(String),
    /// The text names the limit.
    #[error("over the limit: {0}")]
    Limit(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
