//! The two command-line tools that the provider serves.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Terraform,
    Tofu,
}

impl Cli {
    pub const BOTH: [Self; 2] = [Self::Terraform, Self::Tofu];

    pub fn program(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Tofu => "tofu",
        }
    }
}

impl std::str::FromStr for Cli {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        let cli = Self::BOTH.into_iter().find(|cli| cli.program() == name);
        cli.ok_or_else(|| anyhow::anyhow!("the CLI is `terraform` or `tofu`, not `{name}`"))
    }
}
