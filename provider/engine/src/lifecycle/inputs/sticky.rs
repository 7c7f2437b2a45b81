//! Attributes that keep their value when the configuration leaves them out.

use schema::{Block, Value};

/// Makes `current` agree with the plan on the sticky attributes that are left out, so that they are not written even if
/// they have changed since the plan.
pub fn keep_sticky(block: &Block, config: &Value, planned: &Value, current: &mut Value) {
    for field in block.inputs() {
        let mut alternatives = block.alternatives_to(field.name).filter_map(|alternative| block.field(alternative));
        let has_alternative = alternatives.any(|it| it.is_set(current.get(it.name)) || it.is_set(planned.get(it.name)));
        let (config, planned) = (config.get(field.name), planned.get(field.name));
        if field.behaviour.sticky && config.is_null() && !has_alternative {
            current.set(field.name, planned.clone());
        } else if let (Some(body), Value::Map(blocks)) = (field.labelled_block(), current.entry(field.name)) {
            for (label, current) in blocks.iter_mut().filter(|(label, _)| !config.get(label).is_null()) {
                keep_sticky(body, config.get(label), planned.get(label), current);
            }
        }
    }
}
