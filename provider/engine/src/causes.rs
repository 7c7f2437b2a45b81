//! Looking through a library's error for its cause, so that the cause can be told by its type and not by its text.

use std::error::Error;
use std::{io, iter};

/// `error`, and then each error that it wraps, outermost first.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |error| wrapped_by_io(*error).or_else(|| (*error).source()))
}

/// The error that an `io::Error` wraps. It must be fetched this way, because `io::Error::source` skips it.
fn wrapped_by_io<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    Some(error.downcast_ref::<io::Error>()?.get_ref()?)
}
