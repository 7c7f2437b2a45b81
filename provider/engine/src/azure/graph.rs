//! Microsoft Graph: an application, its service principal and its passwords.
//!
//! Applications are addressed by `uniqueName`, which unlike a display name makes a create safe to repeat. A deleted
//! application keeps that name for 30 days unless it is purged, which not every caller may do. So each application has
//! spare names, `<name>-2` and so on, and takes the first that is free.

use futures::future::try_join_all;
use http::Method;
use jiff::Timestamp;
use schema::Secret;
use serde_json::{Value as Json, json};

use super::client::{Authority, Call, if_present};
use super::cloud::Service;
use super::{Azure, AzureError, Object, Result};

const NAMES_PER_APPLICATION: usize = 10;

/// What became of a deleted application.
#[derive(Debug, PartialEq, Eq)]
pub enum Deletion {
    Purged,
    /// The caller may not purge it, so it stays among the directory's deleted items. Nobody can sign in as it.
    Restorable,
}

impl Azure {
    /// The application that has this name, or one of its spare names.
    pub async fn application(&self, name: &str) -> Result<Option<Object>> {
        if let Some(found) = self.application_named(name).await? {
            return Ok(Some(found));
        }
        let spare_names: Vec<_> = unique_names(name).skip(1).collect();
        let found = try_join_all(spare_names.iter().map(|name| self.application_named(name))).await?;
        Ok(found.into_iter().flatten().next())
    }

    pub async fn service_principal(&self, application: &Object) -> Result<Option<Object>> {
        self.read(&self.graph(Method::GET, &principal(application), "read").await?).await
    }

    pub async fn ensure_application(&self, name: &str, body: Json) -> Result<Object> {
        for unique_name in unique_names(name) {
            let create = async || match self.upsert(&application(&unique_name), &body).await {
                // The name is taken. Either an earlier try of this request has made the application, or a deleted
                // application holds the name.
                Err(error) if error.status() == Some(400) && error.says("uniqueName") => {
                    self.application_named(&unique_name).await
                }
                outcome => outcome.map(Some),
            };
            let mut created = create().await?;
            if created.is_none() && self.purge_by_name(&unique_name).await? {
                created = create().await?;
            }
            if let Some(created) = created {
                return Ok(created);
            }
        }
        let why = format!(
            "deleted applications hold all {NAMES_PER_APPLICATION} of its names. Have an Application Administrator \
             delete them permanently, or give the caller Graph's permission Application.Read.All"
        );
        Err(AzureError::malformed(&format!("create the application {name}"), &why))
    }

    pub async fn ensure_service_principal(&self, application: &Object) -> Result<Object> {
        self.upsert(&principal(application), &json!({})).await
    }

    /// Adds a password, and returns its ID and its text. If a reply is lost and the request is repeated, the
    /// application is left with an extra password of the same `name`.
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

    /// Deletes the application and its service principal. It also purges the application, if the caller may.
    pub async fn delete_application(&self, application: &Object) -> Result<Deletion> {
        let path = format!("applications/{}", application.text("id"));
        if_present(self.send(&self.graph(Method::DELETE, &path, "delete").await?).await)?;
        self.purge(application).await
    }

    async fn application_named(&self, unique_name: &str) -> Result<Option<Object>> {
        self.read(&self.graph(Method::GET, &application(unique_name), "read").await?).await
    }

    /// Deletes a deleted application permanently. An application may do that with `Application.ReadWrite.OwnedBy`, but
    /// a person needs an administrator's role.
    async fn purge(&self, application: &Object) -> Result<Deletion> {
        let path = format!("directory/deletedItems/{}", application.text("id"));
        match if_present(self.send(&self.graph(Method::DELETE, &path, "purge").await?).await) {
            Err(error) if error.status() == Some(403) => Ok(Deletion::Restorable),
            outcome => outcome.map(|_| Deletion::Purged),
        }
    }

    /// Whether a deleted application of this name was found and purged. Finding it needs `Application.Read.All`.
    async fn purge_by_name(&self, unique_name: &str) -> Result<bool> {
        let mut list = self.graph(Method::GET, "directory/deletedItems/microsoft.graph.application", "list").await?;
        list.url.query_pairs_mut().append_pair("$filter", &format!("uniqueName eq {}", quoted(unique_name)));
        let deleted = match self.pages(list, "@odata.nextLink").await {
            // Graph refuses with a 400 the filters that it does not support.
            Err(error) if matches!(error.status(), Some(400 | 403)) => None,
            outcome => outcome?,
        };
        match deleted.iter().flatten().find(|application| application.text("uniqueName") == unique_name) {
            Some(application) => Ok(self.purge(application).await? == Deletion::Purged),
            None => Ok(false),
        }
    }

    /// Creates or updates the object, and returns once it can be read.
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

fn unique_names(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..=NAMES_PER_APPLICATION).map(move |number| format!("{name}-{number}")))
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
