//! How many of a pool's nodes a rollout may change at once.

use engine::kubernetes::Object;
use engine::values::{put, text_type};
use schema::{Diagnostic, Draft, Schema, Text};
use serde_json::{Value as Json, json};

use super::UpgradeType;

#[derive(Clone, Debug, Schema)]
pub struct Limits {
    /// How many extra nodes a `Replace` pool may have during a rollout: a number, or a percentage of the pool such as
    /// `"50%"`. By default, 1.
    #[schema(at = "spec.management.replace.rollingUpdate.maxSurge")]
    max_surge: Option<Share>,
    /// How many nodes may be out of service during a rollout: a number or a percentage. By default, 0 in a `Replace`
    /// pool, and 1 in an `InPlace` pool.
    #[schema(at = "spec.management.replace.rollingUpdate.maxUnavailable")]
    max_unavailable: Option<Share>,
}

text_type!(
    /// A number of nodes, or a percentage of a pool.
    Share,
    |text| match (text.trim().parse::<u16>(), text.trim().strip_suffix('%').map(str::parse::<u8>)) {
        (Ok(count), _) => Ok(count.to_string()),
        (_, Some(Ok(percent @ 0..=100))) => Ok(format!("{percent}%")),
        _ => Err("expected a whole number, or a percentage from 0% to 100%".to_owned()),
    }
);

impl Share {
    /// The API takes a count only as a number, and a percentage only as text.
    fn render(&self) -> Json {
        self.parse::<u16>().map_or_else(|_| json!(self), Json::from)
    }

    fn read(json: &Json) -> Option<Self> {
        Self::parse(json.to_string().trim_matches('"')).ok()
    }

    fn is_zero(&self) -> bool {
        self.trim_end_matches('%') == "0"
    }
}

impl Limits {
    /// Replaces what the `at` paths have put into the NodePool `object`.
    pub(super) fn render(&self, object: &mut Json, upgrade_type: Option<UpgradeType>) {
        let [surge, unavailable] = [&self.max_surge, &self.max_unavailable].map(|it| it.as_ref().map(Share::render));
        let management = match (upgrade_type, surge, unavailable) {
            (_, None, None) => return,
            (Some(UpgradeType::InPlace), _, unavailable) => {
                json!({ "replace": null, "inPlace": { "maxUnavailable": unavailable } })
            }
            // The CRD fills in its defaults only if all of `replace` is absent.
            (_, surge, unavailable) => json!({ "replace": {
                "strategy": "RollingUpdate",
                "rollingUpdate": { "maxSurge": surge.unwrap_or(json!(1)), "maxUnavailable": unavailable.unwrap_or(json!(0)) },
            }}),
        };
        put(object, "spec.management", management);
    }

    /// The CRD's defaults are left out, unless `prior` states them.
    pub(super) fn read(prior: Option<&Self>, pool: &Object) -> Self {
        if pool.at("spec.management.upgradeType") == "InPlace" {
            return Self {
                max_surge: None,
                max_unavailable: Share::read(pool.at("spec.management.inPlace.maxUnavailable")),
            };
        }
        let surge = Share::read(pool.at("spec.management.replace.rollingUpdate.maxSurge"));
        let unavailable = Share::read(pool.at("spec.management.replace.rollingUpdate.maxUnavailable"));
        Self {
            max_surge: surge.filter(|it| &**it != "1" || prior.is_some_and(|prior| prior.max_surge.is_some())),
            max_unavailable: unavailable
                .filter(|it| &**it != "0" || prior.is_some_and(|prior| prior.max_unavailable.is_some())),
        }
    }

    /// Refuses limits under which a rollout could not begin.
    pub(super) fn check(limits: &Draft<Self>, upgrade_type: UpgradeType) -> Option<Diagnostic> {
        let Self { max_surge, max_unavailable } = limits.complete().ok()?;
        let (field, detail) = match (upgrade_type, max_surge, max_unavailable) {
            (UpgradeType::InPlace, Some(_), _) => {
                (Self::MAX_SURGE, "does not apply to an InPlace pool, which adds no nodes.")
            }
            (UpgradeType::InPlace, _, Some(limit)) if limit.is_zero() => {
                (Self::MAX_UNAVAILABLE, "must be above 0 in an InPlace pool, or no node could be rebooted.")
            }
            (UpgradeType::Replace, Some(surge), limit)
                if surge.is_zero() && limit.as_ref().is_none_or(Share::is_zero) =>
            {
                (Self::MAX_SURGE, "can be 0 only if `max_unavailable` is above 0, or no node could be replaced.")
            }
            _ => return None,
        };
        Some(Diagnostic::invalid(detail).at(field))
    }
}
