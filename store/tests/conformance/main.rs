//! What both databases must do, and then what is particular to each.
//!
//! `.ci/postgres` starts a server and runs the ignored tests.

mod catalog;
mod changes;
mod fleet;
mod folder;
mod golden;
mod journal;
mod place;
mod pruning;
mod relay;
mod released;
mod server;

/// Makes a test of each function for each database.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(&crate::place::Place::folder());
            })*
        }

        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL"]
            fn $test() {
                super::$test(&crate::place::Place::server());
            })*
        }
    };
}
use on_both;
