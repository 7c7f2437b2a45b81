//! Whether the HyperShift that the cluster runs can be installed with Private Link.

use engine::Context;
use engine::kubernetes::{CONFIG_MAP, Object};
use engine::values::find;
use schema::{Diagnostic, Result};
use serde_json::Value as Json;

use crate::hosted::releases::MCE_2_17;

/// The HyperShift of MCE 2.17, the first whose installer has the `--azure-pls-*` flags.
const FIRST_WITH_PRIVATE_LINK: (u64, u64) = (4, 22);

/// Refuses Private Link on an older HyperShift. Its installer would fail on the flags every two minutes, and the add-on
/// could then no longer upgrade the operator. A dry run cannot find this, because no schema covers the flags.
pub async fn check_private_link(cx: &Context) -> Result<Option<Diagnostic>> {
    let cluster = cx.kubernetes()?;
    let found = cluster.list_for_check(&CONFIG_MAP.key("hypershift", "supported-versions").into()).await?;
    let too_old = found.iter().flatten().filter_map(newest_supported).find(|own| *own < FIRST_WITH_PRIVATE_LINK);
    Ok(too_old.map(|(major, minor)| {
        let summary = "This setting needs a later release";
        let detail = format!("{} The cluster runs HyperShift {major}.{minor}.", MCE_2_17.sentence());
        if cluster.expects_new_crds() { cx.error_at_apply(summary, detail) } else { Diagnostic::error(summary, detail) }
    }))
}

/// The operator's version. It lists the OpenShift versions that it accepts, and the newest of them is its own.
fn newest_supported(config_map: &Object) -> Option<(u64, u64)> {
    let listed: Json = serde_json::from_str(config_map.text("data.supported-versions")?).ok()?;
    let parse = |version: &Json| {
        let (major, minor) = version.as_str()?.split_once('.')?;
        major.parse().ok().zip(minor.parse().ok())
    };
    find(&listed, "versions").as_array()?.iter().filter_map(parse).max()
}
