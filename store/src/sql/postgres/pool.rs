//! The connection pool. deadpool connects on the caller's thread, so a failure is known at once.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use deadpool::managed::{self, Metrics, Object, PoolError, RecycleResult};

use super::address::Address;
use super::connection::Connection;
use crate::Error;
use crate::sql::Result;

pub(super) struct Pool(managed::Pool<Connector>);

impl Pool {
    /// Each connection is opened when it is first needed.
    pub(super) fn new(address: &Arc<Address>, size: usize) -> Self {
        let builder = managed::Pool::builder(Connector(Arc::clone(address))).max_size(size);
        Self(builder.build().expect("only a pool with timeouts can fail to build"))
    }

    /// After an error or a panic the connection is closed, which rolls its transaction back.
    pub(super) fn with_connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut connection = pollster::block_on(self.0.get()).map_err(|error| match error {
            PoolError::Backend(error) => error,
            error => Error::Connection(error.to_string()),
        })?;
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(&mut connection)));
        if !matches!(result, Ok(Ok(_))) {
            drop(Object::take(connection));
        }
        result.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

struct Connector(Arc<Address>);

impl managed::Manager for Connector {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        Connection::open(&self.0)
    }

    /// A check would cost every transaction a round trip, and work is retried on a dead connection anyway.
    async fn recycle(&self, _: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        Ok(())
    }
}
