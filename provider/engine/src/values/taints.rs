//! The taints of nodes, and the tolerations of pods.

use schema::{Choice, Schema};

use super::{LabelKey, LabelValue};

#[derive(Clone, Debug, Schema)]
pub struct Taint {
    /// The taint's key.
    #[schema(at = "key")]
    key: LabelKey,
    /// Its value.
    #[schema(at = "value")]
    value: Option<LabelValue>,
    /// What it does to pods that do not tolerate it.
    #[schema(at = "effect")]
    effect: Effect,
}

#[derive(Clone, Copy, Debug, Choice)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

#[derive(Clone, Debug, Schema)]
pub struct Toleration {
    /// The taint's key. Without one, the operator `Exists` matches every taint.
    #[schema(at = "key")]
    key: Option<LabelKey>,
    /// Whether the taint's value must match too.
    #[schema(default = "Equal", at = "operator", check = fits_operands(key, value))]
    operator: Operator,
    /// The taint's value.
    #[schema(at = "value")]
    value: Option<LabelValue>,
    /// The taint's effect. By default, any.
    #[schema(at = "effect")]
    effect: Option<Effect>,
    /// For `NoExecute`, how long the pods stay once the taint appears. By default, for ever.
    #[schema(at = "tolerationSeconds")]
    seconds: Option<u32>,
}

/// Checks that the operator fits the key and the value. The CRDs accept these mistakes, and Kubernetes refuses the pods
/// only later.
fn fits_operands(operator: &Operator, key: &Option<LabelKey>, value: &Option<LabelValue>) -> Result<(), String> {
    match operator {
        Operator::Equal if key.is_none() => Err("must be Exists when there is no `key`.".to_owned()),
        Operator::Exists if value.as_deref().is_some_and(|value| !value.is_empty()) => {
            Err("Exists takes no `value`.".to_owned())
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, Debug, Choice)]
enum Operator {
    Equal,
    Exists,
}
