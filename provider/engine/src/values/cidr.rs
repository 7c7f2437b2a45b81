use std::fmt;
use std::ops::Deref;

use ipnet::IpNet;
use schema::Text;

/// A network, with no host bits set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cidr(IpNet);

impl Cidr {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.contains(&other.0) || other.0.contains(&self.0)
    }
}

impl From<IpNet> for Cidr {
    fn from(network: IpNet) -> Self {
        Self(network.trunc())
    }
}

impl Deref for Cidr {
    type Target = IpNet;

    fn deref(&self) -> &IpNet {
        &self.0
    }
}

impl Text for Cidr {
    fn parse(text: &str) -> Result<Self, String> {
        let network: IpNet = text.trim().parse().map_err(|_| "expected a CIDR block such as 10.132.0.0/14")?;
        if network == network.trunc() {
            Ok(Self(network))
        } else {
            Err(format!("it has host bits set; the network is {}", network.trunc()))
        }
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
