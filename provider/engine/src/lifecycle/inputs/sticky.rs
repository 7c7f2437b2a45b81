//! Attributes that keep their value when the configuration leaves them out.

use schema::{Block, Value};

/// Gives `current` the planned value of each sticky attribute that the configuration leaves out. A write sends only
/// what differs between the two, so it then leaves the attribute alone. For example, it does not undo a `kubectl scale`
/// that ran between the plan and the apply.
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
