//! Values that go into a command line. None can hold a space, a quote, or anything else that ends a shell's word.

use url::Url;

use super::text_type;

text_type!(
    /// A block device, such as `/dev/sda` or `/dev/disk/by-id/wwn-0x5000c500a1b2c3d4`.
    DevicePath,
    |text| {
        let path = text.trim();
        let valid = path.strip_prefix("/dev/").is_some_and(|name| is_word(name, "/_.:+=@-")) && !path.contains("..");
        let rule = "expected a device such as /dev/sda, named with letters, digits and /_.:+=@-";
        valid.then(|| path.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

text_type!(
    /// The name of an account on a host.
    UserName,
    |text| {
        let valid = is_word(text, "_.@-") && !text.starts_with('-');
        valid.then(|| text.to_owned()).ok_or_else(|| "expected a user name of letters, digits and _.@-".to_owned())
    }
);

text_type!(
    /// The HTTP or HTTPS address of a folder, without a final slash.
    FolderUrl,
    |text| {
        let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or("expected an address that starts with http:// or https://")?;
        let canonical = url.as_str().trim_end_matches('/');
        let rule = "the address may hold only letters, digits and :/._~%-, with no user name, query or fragment";
        let valid = is_word(canonical, ":/._~%[]-") && !text.trim().contains(char::is_whitespace);
        valid.then(|| canonical.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

impl FolderUrl {
    /// The address of a file in the folder, as a shell takes it: the brackets round an IPv6 address would be a pattern.
    pub fn shell_word(&self, file: &str) -> String {
        if self.contains('[') { format!("'{self}/{file}'") } else { format!("{self}/{file}") }
    }
}

fn is_word(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

#[cfg(test)]
mod tests {
    use schema::Text;

    use super::*;
    use properties::{canonical_spelling_is_stable, spelling};

    #[test]
    fn nothing_that_a_shell_would_act_on_is_accepted() {
        for tail in [" --insecure", ";reboot", "$(id)", "'x", "\nreboot", "&x", "|x", "*", "?x", "#x"] {
            assert!(spelling::<DevicePath>(&format!("/dev/sda{tail}")).is_err(), "{tail}");
            assert!(spelling::<UserName>(&format!("core{tail}")).is_err(), "{tail}");
            assert!(spelling::<FolderUrl>(&format!("http://helper.test/okd{tail}")).is_err(), "{tail}");
        }
        assert!(spelling::<FolderUrl>("http://me:secret@helper.test").is_err());
        assert_eq!(FolderUrl::parse("HTTP://[::1]:8080/okd/").unwrap().shell_word("a"), "'http://[::1]:8080/okd/a'");
        canonical_spelling_is_stable::<DevicePath>(" ?/dev/[a-z/.:; ]{0,8}");
        canonical_spelling_is_stable::<FolderUrl>("https?://[a-zA-Z.]{0,6}(:80)?(/[a-z.%;]{0,3}){0,3}");
    }
}
