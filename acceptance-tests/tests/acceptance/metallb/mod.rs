mod addresses;
mod bgp;
mod instance;
mod scale;

use acceptance_tests::*;

/// Creates a LoadBalancer Service in the test's namespace, and gives the address that MetalLB hands it.
fn balanced_service(test: &Test, name: &str) -> String {
    test.create(SERVICE, name, json!({"spec": {"type": "LoadBalancer", "ports": [{"port": 443}]}}));
    address_of(&test.wait_for(SERVICE, name, |service| !address_of(service).is_empty()))
}

fn address_of(service: &Value) -> String {
    service.text("/status/loadBalancer/ingress/0/ip").into()
}
