//! Microsoft Graph: an application, its service principal and its passwords.
//!
//! Applications are addressed by `uniqueName`, which unlike a display name makes a create safe to repeat.

use http::Method;
use jiff::Timestamp;
use serde_json::{Value as Json, json};
use tfplugin::Secret;

use super::client::{Authority, Call, if_present};
use super::cloud::Service;
use super::{Azure, AzureError, Object, Result};

impl Azure {
    pub async fn application(&self, unique_name: &str) -> Result<Option<Object>> {
        self.read(&self.graph(Method::GET, &application(unique_name), "read").await?).await
    }

    pub async fn service_principal(&self, application: &Object) -> Result<Option<Object>> {
        self.read(&self.graph(Method::GET, &principal(application), "read").await?).await
    }

    pub async fn ensure_application(&self, unique_name: &str, body: Json) -> Result<Object> {
        match self.upsert(&application(unique_name), &body).await {
            // One that was deleted keeps its name for 30 days.
            Err(error) if error.status() == Some(400) && error.says("uniqueName") => {
                self.purge_application(unique_name).await?;
                self.upsert(&application(unique_name), &body).await
            }
            outcome => outcome,
        }
    }

    pub async fn ensure_service_principal(&self, application: &Object) -> Result<Object> {
        self.upsert(&principal(application), &json!({})).await
    }

    /// The new password's ID and text. A repeat after a lost reply leaves a stray of the same `name`.
    pub async fn add_password(&self, application: &Object, name: &str, end: Timestamp) -> Result<(String, Secret)> {
        let body = json!({ "passwordCredential": { "displayName": name, "endDateTime": end } });
        let added = self.act_on(application, "addPassword", body).await?;
        match (added.text("keyId"), added.text("secretText")) {
            ("", _) | (_, "") => Err(AzureError::malformed("add a password", "the reply holds none")),
            (id, text) => Ok((id.to_owned(), Secret::new(text.to_owned()))),
        }
    }

    pub async fn remove_password(&self, application: &Object, id: &str) -> Result<()> {
        match self.act_on(application, "removePassword", json!({ "keyId": id })).await {
            Err(error) if !error.says("No password credential found") => Err(error),
            _ => Ok(()),
        }
    }

    /// Deletes it for good, with its service principal, so that its name is free.
    pub async fn delete_application(&self, unique_name: &str) -> Result<()> {
        if_present(self.send(&self.graph(Method::DELETE, &application(unique_name), "delete").await?).await)?;
        self.purge_application(unique_name).await
    }

    async fn purge_application(&self, unique_name: &str) -> Result<()> {
        let mut list = self.graph(Method::GET, "directory/deletedItems/microsoft.graph.application", "list").await?;
        list.url.query_pairs_mut().append_pair("$filter", &format!("uniqueName eq {}", quoted(unique_name)));
        let deleted = self.pages(list, "@odata.nextLink").await?.unwrap_or_default();
        for application in deleted.iter().filter(|application| application.text("uniqueName") == unique_name) {
            let path = format!("directory/deletedItems/{}", application.text("id"));
            if_present(self.send(&self.graph(Method::DELETE, &path, "purge").await?).await)?;
        }
        Ok(())
    }

    /// Returns once the object can be read, so that the next plan does not miss it.
    async fn upsert(&self, path: &str, body: &Json) -> Result<Object> {
        let (headers, body) = (vec![("prefer", "create-if-missing".to_owned())], Some(body.clone()));
        self.send(&Call { headers, body, ..self.graph(Method::PATCH, path, "create").await? }).await?;
        let read = Call { just_made: true, ..self.graph(Method::GET, path, "read").await? };
        Object::from_reply(self.send(&read).await?.body, &read.action)
    }

    async fn act_on(&self, application: &Object, action: &str, body: Json) -> Result<Object> {
        let call =
            self.graph(Method::POST, &format!("applications/{}/{action}", application.text("id")), "call").await?;
        Ok(Object::new(self.send(&Call { body: Some(body), ..call }).await?.body))
    }

    async fn graph(&self, method: Method, path: &str, verb: &str) -> Result<Call> {
        let mut url = self.cloud().await?.graph.clone();
        url.set_path(&format!("v1.0/{path}"));
        Ok(Call::new(Authority::Token(Service::Graph), method, url, format!("{verb} {path} in Microsoft Graph")))
    }
}

fn application(unique_name: &str) -> String {
    format!("applications(uniqueName={})", quoted(unique_name))
}

fn principal(application: &Object) -> String {
    format!("servicePrincipals(appId={})", quoted(application.text("appId")))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
