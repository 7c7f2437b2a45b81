//! Managed identities and their federated credentials.

use serde_json::json;

use super::{Draft, Kind, PLAIN, Verdict, names};
use crate::login::TENANT_ID;
use crate::message::{fill, items, refuse, text};
use crate::world::{World, guid};

pub const IDENTITY: Kind = Kind {
    resource_type: "Microsoft.ManagedIdentity/userAssignedIdentities",
    is_valid_name: names::identity,
    located: true,
    spellings: &["resourcegroups"],
    prepare: |_, draft| {
        draft.generate("tenantId", TENANT_ID.into());
        draft.generate("principalId", guid());
        draft.generate("clientId", guid());
        fill(&mut draft.body, json!({"tags": {}}));
        Ok(())
    },
    ..PLAIN
};

pub const CREDENTIAL: Kind = Kind {
    resource_type: "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials",
    is_valid_name: names::credential,
    patchable: false,
    spellings: &["resourcegroups"],
    not_found: "NotFound",
    prepare: prepare_credential,
    ..PLAIN
};

fn prepare_credential(world: &mut World, draft: &mut Draft) -> Verdict {
    let trusts = &draft.body["properties"];
    let [audience] = items(&trusts["audiences"]) else {
        return refuse(400, "BadRequest", "Federated identity credentials must have exactly one audience.");
    };
    let claims = [&trusts["issuer"], &trusts["subject"], audience].map(text);
    if claims.iter().any(|claim| claim.is_empty() || claim.len() > 600 || claim.contains('*')) {
        return refuse(400, "BadRequest", "Issuer, subject and audience take 1 to 600 characters and no wildcard.");
    }
    let siblings = world.store.children(&draft.address.parent, &CREDENTIAL);
    let others: Vec<_> = siblings.filter(|other| !other.address.id.eq_ignore_ascii_case(&draft.address.id)).collect();
    if others.len() >= 20 {
        return refuse(400, "BadRequest", "An identity can have at most 20 federated identity credentials.");
    }
    let claim_names = ["issuer", "subject"];
    if others.iter().any(|other| claim_names.iter().all(|name| other.body["properties"][name] == trusts[name])) {
        return refuse(400, "BadRequest", "Issuer and subject combination already exists for this Managed Identity.");
    }
    Ok(())
}
