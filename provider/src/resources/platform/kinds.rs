//! The kinds that these resources write or look at.

use crate::kubernetes::Kind;

const OLM: &str = "the Operator Lifecycle Manager, a part of OpenShift";
const OLM_API: &str = "operators.coreos.com/v1alpha1";
pub const SUBSCRIPTION: Kind = Kind::new(OLM_API, "Subscription", "subscriptions").supplied_by(OLM);
pub const INSTALL_PLAN: Kind = Kind::new(OLM_API, "InstallPlan", "installplans");
pub const CLUSTER_SERVICE_VERSION: Kind = Kind::new(OLM_API, "ClusterServiceVersion", "clusterserviceversions");
pub const OPERATOR_GROUP: Kind =
    Kind::new("operators.coreos.com/v1", "OperatorGroup", "operatorgroups").supplied_by(OLM);

pub const MULTI_CLUSTER_HUB: Kind =
    Kind::new("operator.open-cluster-management.io/v1", "MultiClusterHub", "multiclusterhubs")
        .supplied_by("the ACM operator (the package advanced-cluster-management)");
