use std::fmt;

use schema::Text;

const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 7] = ["", "k", "M", "G", "T", "P", "E"];

/// A size in Kubernetes' notation, rounded up to whole bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(u64);

impl Quantity {
    pub const fn gibibytes(count: u32) -> Self {
        Self((count as u64) << 30)
    }

    pub fn bytes(self) -> u64 {
        self.0
    }

    fn in_largest_unit(self, base: u64, suffixes: [&str; 7]) -> String {
        let units = suffixes.into_iter().zip((0..7).map(|power| base.pow(power)));
        let (suffix, unit) = units.rev().find(|(_, unit)| self.0.is_multiple_of(*unit)).unwrap_or(("", 1));
        format!("{}{suffix}", self.0 / unit)
    }
}

/// What a suffix multiplies by, as a fraction.
fn scale(suffix: &str) -> Option<(u128, u128)> {
    let power = |suffixes: [&str; 7]| (0..).zip(suffixes).find(|(_, name)| *name == suffix).map(|(power, _)| power);
    if let Some(power) = power(BINARY) {
        return Some((1024_u128.pow(power), 1));
    }
    let exponent: i32 = match power(DECIMAL) {
        Some(power) => 3 * power.cast_signed(),
        None if suffix == "m" => -3,
        None => suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
    };
    let factor = 10_u128.checked_pow(exponent.unsigned_abs())?;
    Some(if exponent < 0 { (1, factor) } else { (factor, 1) })
}

/// For a check: refuses a size below that many gibibytes.
pub fn at_least<const GIBIBYTES: u32>(size: &Quantity) -> Result<(), String> {
    let enough = *size >= Quantity::gibibytes(GIBIBYTES);
    enough
        .then_some(())
        .ok_or_else(|| format!("must be at least {GIBIBYTES}Gi, not {size}. A bare number counts bytes."))
}

impl Text for Quantity {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '+');
        let number = text.strip_suffix(suffix).unwrap_or_default();
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = format!("{whole}{fraction}").parse::<u128>().ok();
        let (digits, (times, over)) = digits.zip(scale(suffix)).ok_or("expected a size such as 8Gi, 512Mi or 100G")?;
        let places = u32::try_from(fraction.len()).ok().and_then(|places| 10_u128.checked_pow(places));
        match digits.checked_mul(times).zip(places.and_then(|places| places.checked_mul(over))) {
            Some((size, unit)) if size < unit => Err("it is less than one byte".to_owned()),
            Some((size, unit)) if size.div_ceil(unit) <= i64::MAX as u128 => Ok(Self(size.div_ceil(unit) as u64)),
            _ => Err("it is too large".to_owned()),
        }
    }
}

impl fmt::Display for Quantity {
    /// A spelling that Kubernetes' typed clients leave as it is. That matters where a CRD compares sizes as text.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spellings = [self.in_largest_unit(1000, DECIMAL), self.in_largest_unit(1024, BINARY)];
        f.write_str(&spellings.into_iter().min_by_key(String::len).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use properties::spelling;

    #[test]
    fn equal_sizes_have_one_spelling() {
        let cases = [("8192Mi", "8Gi"), ("0.5Gi", "512Mi"), ("8589934592", "8Gi"), ("1e11", "100G"), ("2000m", "2")];
        for (text, canonical) in cases {
            assert_eq!(spelling::<Quantity>(text).as_deref(), Ok(canonical));
        }
    }

    #[test]
    fn what_is_no_size_is_refused() {
        for text in ["", "8GB", "8 Gi", "8gi", "-1Gi", "0", "8m", "1.2.3", "9000Ei"] {
            assert!(spelling::<Quantity>(text).is_err(), "{text}");
        }
    }
}
