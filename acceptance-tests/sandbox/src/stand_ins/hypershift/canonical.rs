//! Quantities and durations as a Go client writes them back.

use jiff::SignedDuration;
use serde_json::Value;

const BINARY: [&str; 6] = ["", "Ki", "Mi", "Gi", "Ti", "Pi"];
const DECIMAL: [&str; 6] = ["", "k", "M", "G", "T", "P"];

/// Respells the texts at `paths`, where there are any that `spelling` understands.
pub fn respell(object: &mut Value, paths: &[&str], spelling: fn(&str) -> Option<String>) {
    for path in paths {
        if let Some(Value::String(text)) = object.pointer_mut(path)
            && let Some(canonical) = spelling(text)
        {
            *text = canonical;
        }
    }
}

/// A whole number of the largest unit of the same family: `8192Mi` is `8Gi`, and `1.5Gi` is `1536Mi`.
pub fn quantity(text: &str) -> Option<String> {
    let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (base, units) = if suffix.ends_with('i') { (1024_f64, BINARY) } else { (1000_f64, DECIMAL) };
    let scale = |power: usize| base.powi(power as i32);
    let amount = number.parse::<f64>().ok()? * scale(units.iter().position(|unit| *unit == suffix)?);
    let power = (0..units.len()).rfind(|&power| amount >= scale(power) && amount % scale(power) == 0.0)?;
    Some(format!("{}{}", amount / scale(power), units[power]))
}

/// `90m` is `1h30m0s`.
pub fn duration(text: &str) -> Option<String> {
    let duration = text.parse::<SignedDuration>().ok().filter(|duration| duration.subsec_nanos() == 0)?;
    Some(match (duration.as_hours(), duration.as_mins() % 60, duration.as_secs() % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_spelt_as_go_spells_them() {
        for (given, expected) in [("8192Mi", "8Gi"), ("1.5Gi", "1536Mi"), ("8000M", "8G"), ("32Gi", "32Gi")] {
            assert_eq!(quantity(given).as_deref(), Some(expected));
        }
        for (given, expected) in [("90m", "1h30m0s"), ("90s", "1m30s"), ("0s", "0s"), ("1h30m0s", "1h30m0s")] {
            assert_eq!(duration(given).as_deref(), Some(expected));
        }
    }
}
