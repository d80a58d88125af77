//! Keeps whatever may block off the threads of a tokio runtime.

use std::ops::{Deref, DerefMut};

use tokio::runtime::Handle;

use crate::Error;

/// Does the work on a blocking thread.
pub async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => Err(Error::Closed),
    }
}

/// A value that saves when it is dropped, and is therefore dropped on a blocking thread.
pub struct Blocking<T: Send + 'static>(Option<T>);

const PRESENT: &str = "only its end takes the value";

impl<T: Send> Blocking<T> {
    /// Wraps the value.
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    /// Gives it back, to be dropped in place.
    pub fn into_inner(mut self) -> T {
        self.0.take().expect(PRESENT)
    }
}

impl<T: Send> Deref for Blocking<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect(PRESENT)
    }
}

impl<T: Send> DerefMut for Blocking<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect(PRESENT)
    }
}

impl<T: Send> Drop for Blocking<T> {
    fn drop(&mut self) {
        if let (Some(value), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn_blocking(|| drop(value));
        }
    }
}
