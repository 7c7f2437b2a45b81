use std::collections::BTreeMap;

use engine::kubernetes::Kind;
use engine::values::{DnsLabel, ObjectName};
use engine::{Definition, KubeResource, MainObject, Metadata, Type};
use schema::Schema;

const SUPPLIER: &str = "the MetalLB operator";
const COMMUNITY: Kind = Kind::new("metallb.io/v1beta1", "Community", "communities").supplied_by(SUPPLIER);

/// Names for BGP communities, which advertisements can use.
#[derive(Clone, Debug, Schema)]
pub struct Community {
    /// The name of the object.
    #[schema(identity)]
    name: ObjectName,
    /// The namespace that MetalLB runs in.
    #[schema(identity, default = "metallb-system")]
    namespace: DnsLabel,
    /// Each community's value, by its name.
    #[schema(required, min = 1, at = "spec.communities[name].value")]
    aliases: BTreeMap<String, String>,
    #[schema(flatten)]
    metadata: Metadata,
}

impl Definition for Community {
    const TYPE: Type<Self> = Type::named("metallb_community");
    type Outputs = ();
}

impl KubeResource for Community {
    const MAIN: MainObject<Self> = MainObject::of(COMMUNITY);
}
