//! The ignition configs that a control plane writes for all of its pools. Only their number is kept.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::Value;

use crate::{Context, Failure, Object};

/// By the cluster's UID.
#[derive(Default)]
struct Written(Mutex<HashMap<String, usize>>);

/// One for FIPS, one for the SSH key, and one for any mirrors.
fn expected(hosted: &Value) -> usize {
    2 + usize::from(!hosted.items("/spec/imageContentSources").is_empty())
}

pub fn write(context: &Context, hosted: &Value) {
    context.state::<Written>().0.lock().unwrap().insert(hosted.uid().to_owned(), expected(hosted));
}

/// A pool expects the configs of the cluster's current spec, however far behind the control plane is.
pub fn shortfall(context: &Context, hosted: &Value) -> Option<Failure> {
    let found = context.state::<Written>().0.lock().unwrap().get(hosted.uid()).copied().unwrap_or_default();
    let message = format!("expected {} core ignition configs, found {found}", expected(hosted));
    (found != expected(hosted)).then(|| Failure::new("ValidationFailed", message))
}
