use super::text_type;

text_type!(
    /// The Ethernet address of one interface, in lower case with colons.
    MacAddress,
    |text| {
        let number = number(text.trim()).ok_or("expected a MAC address such as 52:54:00:ab:cd:ef")?;
        let [_, _, octets @ ..] = number.to_be_bytes();
        if number == 0 || octets[0] & 1 == 1 {
            return Err("no interface has a multicast or all-zero address".to_owned());
        }
        Ok(octets.map(|octet| format!("{octet:02x}")).join(":"))
    }
);

/// Parses twelve hexadecimal digits. Vendors write them in six, three, two or one group. Only in six groups may a group
/// drop its leading zero.
fn number(text: &str) -> Option<u64> {
    let groups: Vec<_> = text.split([':', '-', '.', ' ']).collect();
    let width = [1, 2, 3, 6].contains(&groups.len()).then(|| 12 / groups.len())?;
    groups.into_iter().try_fold(0, |number: u64, group| {
        let whole =
            (group.len() == width || width == 2 && group.len() == 1) && group.bytes().all(|c| c.is_ascii_hexdigit());
        Some(number << (4 * width) | u64::from_str_radix(group, 16).ok().filter(|_| whole)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use properties::{canonical_spelling_is_stable, spelling};

    #[test]
    fn every_usual_spelling_is_the_same_address() {
        for text in [
            "52:54:00:0A:BC:EF",
            "52-54-00-0a-bc-ef",
            "5254.000a.bcef",
            "525400-0abcef",
            "5254000ABCEF",
            "52:54:0:a:bc:ef\n",
        ] {
            assert_eq!(spelling::<MacAddress>(text).as_deref(), Ok("52:54:00:0a:bc:ef"), "{text}");
        }
        for text in ["", "52:54:00:0a:bc", "52:54:00:0a:bc:+f", "5254.00a.bcef", "01:00:5e:00:00:01", "000000000000"] {
            assert!(spelling::<MacAddress>(text).is_err(), "{text}");
        }
        canonical_spelling_is_stable::<MacAddress>("([0-9a-fA-F]{1,2}[:-]){5}[0-9a-g]{1,3}|[0-9a-f.]{11,15}");
    }
}
