//! The Secrets that a cluster is given: each as a value, or as the name of a Secret that exists.

use engine::SecretInput;
use engine::kubernetes::{Key, SECRET};
use schema::Path;

use super::HostedCluster;
use super::kubevirt::KubeVirt;
use super::proxy::Proxy;

impl HostedCluster {
    /// A Secret that is made for the cluster. `suffix` follows the cluster's name in its name.
    pub(super) fn own_secret(&self, suffix: &str) -> Key {
        SECRET.key(&self.namespace, &self.own_name(suffix))
    }

    /// Every such input, with the path at which to report a Secret or ConfigMap that it names and that is missing.
    pub(super) fn secret_inputs(&self) -> Vec<(Path, SecretInput)> {
        let mut inputs = vec![
            (Self::PULL_SECRET_NAME.into(), self.pull_secret()),
            (Self::SSH_KEY_SECRET_NAME.into(), self.ssh_key()),
            (Path::from(Self::PROXY).join(Proxy::TRUSTED_CA_NAME), self.proxy.ca(self)),
        ];
        let external_machines = self.kubevirt.iter().filter(|kubevirt| kubevirt.infra_namespace.is_some());
        inputs.extend(external_machines.map(|kubevirt| (Self::KUBEVIRT.into(), kubevirt.infra_kubeconfig(self))));
        for (position, provider) in self.identity_provider.iter().enumerate() {
            let path = Path::from(Self::IDENTITY_PROVIDER).join(position);
            inputs.extend(provider.inputs(self).into_iter().flatten().map(|input| (path.clone(), input)));
        }
        for (position, certificate) in self.api_certificate.iter().enumerate() {
            inputs.push((Path::from(Self::API_CERTIFICATE).join(position), certificate.secret(self)));
        }
        inputs
    }

    pub(super) fn pull_secret(&self) -> SecretInput {
        let value = self.pull_secret_wo.as_ref().map(|secret| &**secret.expose());
        SecretInput::write_only(self.own_secret("-pull-secret"), ".dockerconfigjson", value)
            .or_named(self.pull_secret_name.as_ref())
    }

    pub(super) fn ssh_key(&self) -> SecretInput {
        // While an update goes from a name to a value, both are set, and the value counts.
        let name = self.ssh_key_secret_name.as_ref().filter(|_| self.ssh_public_key.is_none());
        SecretInput::public(self.own_secret("-ssh-key"), "id_rsa.pub", self.ssh_public_key.as_deref())
            .or_named(name)
            .optional()
    }
}

impl KubeVirt {
    /// The kubeconfig of the cluster that runs the machines. It is in use only if `infra_namespace` is set.
    pub(super) fn infra_kubeconfig(&self, cluster: &HostedCluster) -> SecretInput {
        let value = self.infra_kubeconfig_wo.as_ref().map(|secret| &**secret.expose());
        SecretInput::write_only(cluster.own_secret("-infra-credentials"), "kubeconfig", value)
            .or_named(self.infra_kubeconfig_secret_name.as_ref())
    }
}
