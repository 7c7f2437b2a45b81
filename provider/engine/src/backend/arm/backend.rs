//! The backend of every [`AzureResource`].

use std::collections::BTreeSet;

use async_trait::async_trait;
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Text, Value};

use super::bundle::Bundle;
use super::write::Writer;
use super::{AzureResource, Companion, Live, Tagged, marks};
use crate::values::ArmId;
use crate::{
    Backend, Context, Found, ImportSource, Imported, Leftover, Marks, Namesake, Ownership, Pending, Progress,
    Readiness, Reading, Write,
};

/// Reads and writes the objects that an [`AzureResource`] describes.
pub struct Arm;

#[async_trait]
impl<R: AzureResource> Backend<R> for Arm {
    type Live = Live<R::Companion>;

    fn id(resource: &R, live: &Self::Live) -> String {
        resource.id(&live.arm.account.subscription).to_string()
    }

    async fn target(_: &R, cx: &Context) -> Result<Option<String>> {
        let mut target = format!("subscription {}", cx.azure()?.subscription().await?);
        if R::Companion::IS_IN_CLUSTER {
            target.extend(cx.cluster_target().await?.map(|cluster| format!(" and {cluster}")));
        }
        Ok(Some(target))
    }

    async fn observe(resource: &R, ownership: &Ownership, cx: &Context) -> Result<Self::Live> {
        let azure = cx.azure()?;
        let mut live = Live::unobserved(azure.account().await?, ownership);
        live.arm.fetch(&resource.parts(&live), &azure).await?;
        live.companion = Some(Companion::fetch(resource, &live.arm, cx).await?);
        let bundle = Bundle::of(resource, &live);
        live.arm.fetch(&bundle.parts, &azure).await?;
        if live.arm.get(&bundle.main).is_none() && bundle.own(&live.arm).is_empty() {
            live.has_empty_group = bundle.has_empty_group(&live.arm, &azure).await?;
        }
        Ok(live)
    }

    fn find(resource: &R, live: &Self::Live) -> Found {
        let (bundle, ownership) = (Bundle::of(resource, live), &live.ownership);
        if let Some(marks) = bundle.marks(&live.arm) {
            return Found::Object(marks);
        }
        // The main part is missing. What the other parts mean depends on whether this entry ever made a main part.
        let had_main = !ownership.is_creating() || ownership.made_main == Some(true);
        let own_parts = bundle.own(&live.arm);
        let has_companion = had_main && live.companion.as_ref().is_some_and(Companion::exists);
        let has_parts = !own_parts.is_empty() || has_companion;
        // A role assignment that was just deleted may linger in Azure's lists, and so proves nothing.
        let has_lasting_parts = own_parts.iter().any(|part| !part.is_grant());
        match ownership.pending {
            // Once the create has finished, the main part is a part like any other. Its loss is drift, which an
            // update repairs.
            None | Some(Pending::Update | Pending::Import) if has_parts => {
                Found::Object(Marks { unmarked: true, ..Marks::default() })
            }
            // An unfinished create has lost its main part, and its marks with it. The state says what they were.
            Some(Pending::Create) if has_parts && had_main => {
                let attempt = ownership.resumes.clone().or(ownership.attempt.clone());
                Found::Object(Marks { attempt, progress: Progress::Held, ..Marks::default() })
            }
            // This create makes nothing but a resource group before its main part. So these parts come from an earlier
            // create, which another state may hold.
            Some(Pending::Create) if has_lasting_parts => {
                Found::Leftovers(vec![Leftover::MadeBy("an earlier create".to_owned())])
            }
            _ => {
                let has_by_products = live.has_empty_group || bundle.flag(&live.arm).is_some();
                let leftovers = [has_parts.then_some(Leftover::Named), has_by_products.then_some(Leftover::Incidental)];
                Found::without_main(leftovers.into_iter().flatten())
            }
        }
    }

    fn read(resource: &R, live: &Self::Live, reading: &mut Reading<R>) {
        let bundle = Bundle::of(resource, live);
        let mut inputs = reading.inputs.value().clone();
        if R::block().field(Tagged::TAGS.name()).is_some() {
            Tagged::TAGS.encode(&mut inputs, &bundle.live_tags(&live.arm));
        }
        let is_located = R::block().field("location").is_some_and(|field| field.behaviour.immutable);
        if let Some(main) = live.arm.get(&bundle.main).filter(|_| is_located) {
            inputs.set("location", main.at("location"));
        }
        reading.inputs = Draft::new(inputs);
        reading.drift.extend(bundle.drift(&live.arm));
        resource.read(live, reading);
    }

    fn outputs(resource: &R, live: &Self::Live) -> Draft<R::Outputs> {
        resource.outputs(live)
    }

    async fn readiness(resource: &R, live: &Self::Live, _: &Context) -> Result<Readiness> {
        let bundle = Bundle::of(resource, live);
        let verdicts = bundle.wanted().map(|part| match live.arm.object_for(part) {
            None => Readiness::Pending(format!("The {} is missing.", part.key)),
            Some(found) if found.has_failed() => Readiness::Failed(format!("The {} failed to provision.", part.key)),
            Some(_) => Readiness::Ready,
        });
        Ok(verdicts.collect())
    }

    async fn write(next: &R, write: Write<'_, R, Self::Live>, cx: &Context) -> Result<()> {
        let Write { current, live, .. } = write;
        let (bundle, azure) = (Bundle::of(next, live), cx.azure()?);
        tokio::select! {
            outcome = write_bundle(next, current, live, cx) => outcome,
            never = bundle.keep_rejecting_claims(&azure) => match never {},
        }
    }

    async fn finish(resource: &R, live: &mut Self::Live, _: &Ownership, cx: &Context) -> Result<()> {
        let bundle = Bundle::of(resource, live);
        if live.ownership.is_creating() {
            bundle.check_still_ours(&cx.azure()?).await?;
        }
        bundle.clear_flag(&live.arm, cx).await
    }

    async fn delete(resource: &R, mut live: Self::Live, _: &Ownership, cx: &Context) -> Result<()> {
        let bundle = Bundle::of(resource, &live);
        // A create makes nothing but a resource group before its main part. If it did not get that far, any other part
        // belongs to another resource of the same name, and must stay.
        let had_main = live.ownership.made_main == Some(true) || live.ownership.owns_leftover(&Leftover::Named);
        if had_main || live.arm.get(&bundle.main).is_some() {
            if let Some(companion) = &live.companion {
                companion.delete(cx).await?;
            }
            bundle.remove(&bundle.own(&live.arm), &mut live.arm, cx).await?;
        }
        bundle.clear_flag(&live.arm, cx).await?;
        bundle.remove_groups(&live.arm, cx).await
    }

    async fn changed_secrets(resource: &R, cx: &Context) -> Result<Vec<String>> {
        R::Companion::changed_secrets(resource, cx).await
    }

    async fn probe(inputs: &Draft<R>, cx: &Context) -> Result<Diagnostics> {
        R::check_known_inputs(inputs, cx).await
    }

    async fn namesake(planned: &Draft<R>, cx: &Context) -> Result<Option<Namesake>> {
        let (azure, mut resource) = (cx.azure()?, R::decode(&planned.value().without_unknowns())?);
        let live = Live::unobserved(azure.account().await?, &Ownership::default());
        resource.fill_defaults(cx).await?;
        let (bundle, id) = (Bundle::of(&resource, &live), resource.id(&live.arm.account.subscription));
        let marks = bundle.marks(&bundle.fetch_marked(&azure).await?);
        Ok(marks.map(|marks| Namesake { id: id.to_string(), label: format!("The {}", bundle.main), marks }))
    }

    async fn mark_held(resource: &R, live: &Self::Live, _: &Ownership, held: bool, cx: &Context) -> Result<()> {
        let bundle = Bundle::of(resource, live);
        let Some(attempt) = bundle.marks(&live.arm).and_then(|marks| marks.attempt) else { return Ok(()) };
        let (carrier, name) = bundle.flag_place();
        let flag = (name, bundle.flag_value(&attempt, held));
        if bundle.flag(&live.arm).as_ref() == Some(&flag) {
            return Ok(());
        }
        Ok(cx.azure()?.merge_tags(carrier, &[flag].into()).await?)
    }

    async fn is_abandoned(resource: &R, live: &Self::Live, _: &Ownership, cx: &Context) -> Result<bool> {
        Bundle::of(resource, live).is_abandoned(&live.arm, &cx.azure()?).await
    }

    async fn import(source: ImportSource, cx: &Context) -> Result<Imported<R>> {
        let mut inputs = match source {
            ImportSource::Identity(identity) => Draft::new(identity),
            ImportSource::Id(text) => {
                let subscription = cx.azure()?.subscription().await?;
                let form = format!("/subscriptions/{subscription}/resourceGroups/<group>/providers/{}", R::ID_FORM);
                let id = ArmId::parse(&text).ok().filter(|id| id.subscription().eq_ignore_ascii_case(&subscription));
                let invalid = || {
                    Diagnostic::error("Invalid import ID", format!("{text:?} is not valid: expected {form}."))
                        .of_kind(ErrorKind::Invalid)
                };
                id.as_ref().and_then(R::parse_id).ok_or_else(invalid)?
            }
            ImportSource::Manifest(_) => return Err(source.refusal(format!("{} is not in Kubernetes.", R::TYPE.name))),
        };
        R::discover(&mut inputs, cx).await?;
        let resource = R::decode(&Value::from(inputs.clone()))?;
        Ok(Imported { id: resource.id(&cx.azure()?.subscription().await?).to_string(), inputs })
    }
}

/// Writes the ARM parts, then the companion, and then the parts that depend on the companion. Deletes obsolete parts last.
async fn write_bundle<R: AzureResource>(
    next: &R,
    current: Option<&R>,
    live: &mut Live<R::Companion>,
    cx: &Context,
) -> Result<()> {
    let azure = &cx.azure()?;
    let former_tags = &current.map(marks::user_tags).unwrap_or_default();
    let mut done = BTreeSet::new();
    let writer = Writer { azure, bundle: Bundle::of(next, live), former_tags };
    let _groups = writer.bundle.occupy_groups(azure).await;
    writer.write(&mut done, &mut live.arm).await?;
    if let Some(companion) = &mut live.companion {
        companion.write(next, &live.arm, &live.ownership, cx).await?;
    }
    let writer = Writer { azure, bundle: Bundle::of(next, live), former_tags };
    writer.write(&mut done, &mut live.arm).await?;

    // Obsolete parts are deleted last, so that a new role assignment is in place before the old assignment goes.
    let mut obsolete = current.map(|current| Bundle::of(current, live).own(&live.arm)).unwrap_or_default();
    obsolete.extend(writer.bundle.own(&live.arm));
    let mut seen = BTreeSet::new();
    obsolete.retain(|part| !writer.bundle.needs(&part.key, &live.arm) && seen.insert(part.key.clone()));
    writer.bundle.remove(&obsolete, &mut live.arm, cx).await
}
