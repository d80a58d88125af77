//! What the operator and shop owners say. Each of these writes survives a power cut.

mod entries;
mod messages;
mod orders;

pub use entries::{Correction, Exclusion, ExclusionKind, Shown};
pub use messages::{Message, MessageKind};
pub use orders::Erased;
