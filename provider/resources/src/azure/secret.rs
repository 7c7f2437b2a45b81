//! The Secret in which an Azure resource keeps what must not reach the state.

use engine::arm::fingerprint;
use engine::kubernetes::{Key, Object, SECRET, Snapshot};
use engine::values::{SecretReference, put};
use engine::{Context, Desired, Objects, Ownership, Role, marks};
use schema::{Diagnostic, ErrorKind, Result};
use serde_json::{Value as Json, json};

pub struct KeptSecret {
    pub key: Key,
    /// The value of the Secret's owner annotation, if this resource made the Secret.
    owner: String,
    pub found: Option<Object>,
}

impl KeptSecret {
    pub async fn fetch(reference: &SecretReference, owner: String, cx: &Context) -> Result<Self> {
        let key = SECRET.key(&reference.namespace, &reference.name);
        Ok(Self { found: cx.kubernetes()?.get(&key).await?, key, owner })
    }

    pub fn text(&self, entry: &str) -> Option<String> {
        self.found.as_ref()?.secret_text(entry)
    }

    /// The Secret, if the resource made it.
    pub fn own(&self) -> Option<&Object> {
        self.found.as_ref().filter(|secret| secret.annotation(marks::OWNER) == Some(&self.owner))
    }

    /// Whether the Secret exists and somebody else made it. The provider never writes the data of such a Secret.
    pub fn is_foreign(&self) -> bool {
        self.found.is_some() && self.own().is_none()
    }

    /// The other resource of this provider that made the Secret, as in `hcp_azure_oidc_issuer demo`.
    pub fn other_owner(&self) -> Option<&str> {
        self.found.as_ref()?.annotation(marks::OWNER).filter(|owner| *owner != self.owner)
    }

    pub fn refusal(&self, why: &str, cx: &Context) -> Diagnostic {
        let detail = format!("{} was not made by this resource, so it is left as it is. {why}", self.key);
        cx.error_at_apply("The Secret already exists", detail).of_kind(ErrorKind::Conflict)
    }

    /// Writes the entries to the Secret. An entry whose value is `None` is removed.
    pub async fn write(
        &mut self,
        entries: &[(&str, Option<String>)],
        ownership: &Ownership,
        cx: &Context,
    ) -> Result<()> {
        let objects = |text: &dyn Fn(&str, &Option<String>) -> Option<String>| {
            let mut body: Json = json!({ "data": {} });
            for (entry, wanted) in entries {
                text(entry, wanted)
                    .iter()
                    .for_each(|text| put(&mut body, "data", Desired::secret_data(entry, text.as_bytes())));
            }
            let items = vec![Desired::new(Role::Support, self.key.clone(), body)];
            Objects { owner: self.owner.clone(), items, creates_namespace: true }
        };
        let (before, after) = (objects(&|entry, _| self.text(entry)), objects(&|_, wanted| wanted.clone()));
        let mut live = Snapshot::from_iter(self.found.clone());
        after.write(Some(&before), &json!({}), &mut live, ownership, cx).await?;
        self.found = live.get(&self.key).cloned();
        Ok(())
    }

    /// If another resource of this provider made the Secret, adds or removes an annotation that says that this resource
    /// uses it too. A Secret that the user made gets no annotation.
    pub async fn note_use(&self, is_used: bool, cx: &Context) -> Result<()> {
        let is_anothers = |secret: &&Object| self.is_foreign() && secret.annotation(marks::OWNER).is_some();
        let (note, user) = (format!("{}{}", marks::USED_BY, fingerprint(&self.owner)), is_used.then_some(&*self.owner));
        if let Some(secret) = self.found.as_ref().filter(is_anothers).filter(|it| it.annotation(&note) != user) {
            cx.kubernetes()?.patch(secret, json!({ "metadata": { "annotations": { note: user } } })).await?;
        }
        Ok(())
    }

    /// Deletes the Secret if this resource made it. If another resource uses the Secret too, that resource becomes its
    /// owner instead. This happens when an issuer is renamed under `create_before_destroy`.
    pub async fn delete(&self, cx: &Context) -> Result<()> {
        let Some(secret) = self.own() else { return self.note_use(false, cx).await };
        let mut annotations = secret.at("metadata.annotations").as_object().into_iter().flatten();
        let Some((note, heir)) = annotations.find(|(name, _)| name.starts_with(marks::USED_BY)) else {
            return cx.delete_all(&[secret]).await;
        };
        let marks = json!({ marks::OWNER: heir, marks::MADE_BY: null, note: null });
        cx.kubernetes()?.patch(secret, json!({ "metadata": { "annotations": marks } })).await?;
        Ok(())
    }
}
