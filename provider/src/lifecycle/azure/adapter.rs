//! The methods of `Resource`, for any [`AzureResource`].

use std::collections::BTreeSet;

use tfplugin::{Diagnostic, Draft, ImportKey, Result, Text, Value};

use super::bundle::Bundle;
use super::write::Writer;
use super::{AzureResource, Live, Tagged, marks};
use crate::azure::kind::ROLE_ASSIGNMENT;
use crate::lifecycle::ownership::Pending;
use crate::lifecycle::{Context, Found, Imported, Leftover, Marks, Namesake, Ownership, Progress, Reading};
use crate::values::ArmId;

pub async fn home<R: AzureResource>(cx: &Context<'_>) -> Result<Option<String>> {
    let mut home = format!("subscription {}", cx.azure()?.subscription().await?);
    if R::USES_CLUSTER {
        home.extend(cx.cluster_home().await?.map(|cluster| format!(" and {cluster}")));
    }
    Ok(Some(home))
}

pub async fn observe<R: AzureResource>(resource: &R, ownership: &Ownership, cx: &Context<'_>) -> Result<Live<R::Rest>> {
    let azure = cx.azure()?;
    let mut live = Live::unobserved(azure.account().await?, ownership);
    live.arm.fetch(&resource.parts(&live), &azure).await?;
    live.rest = resource.observe_rest(&live.arm, cx).await?;
    let bundle = Bundle::of(resource, &live);
    live.arm.fetch(&bundle.parts, &azure).await?;
    if live.arm.get(&bundle.main).is_none() && bundle.own(&live.arm).is_empty() {
        live.has_empty_group = bundle.has_empty_group(&live.arm, &azure).await?;
    }
    Ok(live)
}

pub async fn namesake<R: AzureResource>(planned: &Draft<R>, cx: &Context<'_>) -> Result<Option<Namesake>> {
    let (azure, mut resource) = (cx.azure()?, R::decode(&planned.value().without_unknowns())?);
    let live = Live::unobserved(azure.account().await?, &Ownership::default());
    resource.choose(cx).await?;
    let (bundle, id) = (Bundle::of(&resource, &live), resource.arm_id(&live.arm.account.subscription));
    let marks = bundle.marks(&bundle.fetch_marked(&azure).await?);
    Ok(marks.map(|marks| Namesake { id: id.to_string(), label: format!("The {}", bundle.main), marks }))
}

pub fn find<R: AzureResource>(resource: &R, live: &Live<R::Rest>) -> Found {
    let (bundle, ownership) = (Bundle::of(resource, live), &live.ownership);
    if let Some(marks) = bundle.marks(&live.arm) {
        return Found::Object(marks);
    }
    let had_main = !ownership.is_creating() || ownership.made_main == Some(true);
    let has_parts = !bundle.own(&live.arm).is_empty() || (had_main && resource.has_rest(live));
    match ownership.pending {
        // The main part of a finished bundle is one among others: its loss is drift.
        None | Some(Pending::Update | Pending::Import) if has_parts => {
            Found::Object(Marks { unmarked: true, ..Marks::default() })
        }
        // The same goes for an unfinished bundle that got that far, whose marks were lost with the main part.
        Some(Pending::Create) if has_parts && had_main => {
            let attempt = ownership.resumes.clone().or(ownership.attempt.clone());
            Found::Object(Marks { attempt, progress: Progress::Held, ..Marks::default() })
        }
        // Only a group is made before the main part, so any other object is that of an earlier create, which a state may
        // hold. A grant that was just deleted may linger in Azure's lists, and so is no proof.
        Some(Pending::Create) if bundle.own(&live.arm).iter().any(|part| !part.key.is(&ROLE_ASSIGNMENT)) => {
            Found::Leftovers(vec![Leftover::MadeBy("an earlier create".to_owned())])
        }
        _ => {
            let has_by_products = live.has_empty_group || bundle.flag(&live.arm).is_some();
            let leftovers = [has_parts.then_some(Leftover::Named), has_by_products.then_some(Leftover::Incidental)];
            Found::without_main(leftovers.into_iter().flatten())
        }
    }
}

pub fn read<R: AzureResource>(resource: &R, live: &Live<R::Rest>, reading: &mut Reading<R>) {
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
    resource.read_rest(live, reading);
}

pub async fn write<R: AzureResource>(
    next: &R,
    current: Option<&R>,
    live: &mut Live<R::Rest>,
    cx: &Context<'_>,
) -> Result<()> {
    let (bundle, azure) = (Bundle::of(next, live), cx.azure()?);
    tokio::select! {
        outcome = converge(next, current, live, cx) => outcome,
        never = bundle.object_to_claims(&azure) => match never {},
    }
}

async fn converge<R: AzureResource>(
    next: &R,
    current: Option<&R>,
    live: &mut Live<R::Rest>,
    cx: &Context<'_>,
) -> Result<()> {
    let azure = &cx.azure()?;
    let former_tags = &current.map(marks::user_tags).unwrap_or_default();
    let mut done = BTreeSet::new();
    let writer = Writer { azure, bundle: Bundle::of(next, live), former_tags };
    let _groups = writer.bundle.occupy_groups(azure).await;
    writer.write(&mut done, &mut live.arm).await?;
    next.write_rest(current, live, cx).await?;
    let writer = Writer { azure, bundle: Bundle::of(next, live), former_tags };
    writer.write(&mut done, &mut live.arm).await?;

    // Last, so that a new grant is in place before the one that it replaces goes.
    let mut obsolete = current.map(|current| Bundle::of(current, live).own(&live.arm)).unwrap_or_default();
    obsolete.extend(writer.bundle.own(&live.arm));
    let mut seen = BTreeSet::new();
    obsolete.retain(|part| !writer.bundle.needs(&part.key, &live.arm) && seen.insert(part.key.clone()));
    writer.bundle.remove(&obsolete, &mut live.arm, cx).await
}

pub async fn finish<R: AzureResource>(resource: &R, live: &Live<R::Rest>, cx: &Context<'_>) -> Result<()> {
    let bundle = Bundle::of(resource, live);
    if live.ownership.is_creating() {
        bundle.check_still_ours(&cx.azure()?).await?;
    }
    bundle.clear_flag(&live.arm, cx).await
}

pub async fn is_abandoned<R: AzureResource>(resource: &R, live: &Live<R::Rest>, cx: &Context<'_>) -> Result<bool> {
    Bundle::of(resource, live).is_abandoned(&live.arm, &cx.azure()?).await
}

pub async fn mark_held<R: AzureResource>(
    resource: &R,
    live: &Live<R::Rest>,
    held: bool,
    cx: &Context<'_>,
) -> Result<()> {
    let bundle = Bundle::of(resource, live);
    let Some(attempt) = bundle.marks(&live.arm).and_then(|marks| marks.attempt) else { return Ok(()) };
    let (carrier, name) = bundle.flag_place();
    let flag = (name, bundle.flag_value(&attempt, held));
    if bundle.flag(&live.arm).as_ref() == Some(&flag) {
        return Ok(());
    }
    Ok(cx.azure()?.merge_tags(carrier, &[flag].into()).await?)
}

pub async fn delete<R: AzureResource>(resource: &R, mut live: Live<R::Rest>, cx: &Context<'_>) -> Result<()> {
    let bundle = Bundle::of(resource, &live);
    // Only a group is made before the main part. If a create did not get that far, any other part is a namesake's.
    let had_main = live.ownership.made_main == Some(true) || live.ownership.owns_leftover(&Leftover::Named);
    if had_main || live.arm.get(&bundle.main).is_some() {
        resource.delete_rest(&live, cx).await?;
        bundle.remove(&bundle.own(&live.arm), &mut live.arm, cx).await?;
    }
    bundle.clear_flag(&live.arm, cx).await?;
    bundle.remove_groups(&live.arm, cx).await
}

pub async fn import<R: AzureResource>(key: ImportKey, cx: &Context<'_>) -> Result<Imported<R>> {
    let subscription = cx.azure()?.subscription().await?;
    let mut inputs = match key {
        ImportKey::Identity(identity) => Draft::new(identity),
        ImportKey::Id(text) => {
            let form = format!("/subscriptions/{subscription}/resourceGroups/<group>/providers/{}", R::ID_FORM);
            let id = ArmId::parse(&text).ok().filter(|id| id.subscription().eq_ignore_ascii_case(&subscription));
            let invalid = || Diagnostic::error("Invalid import ID", format!("{text:?} is not valid: expected {form}."));
            id.as_ref().and_then(R::parse_id).ok_or_else(invalid)?
        }
    };
    R::discover(&mut inputs, cx).await?;
    let resource = R::decode(&Value::from(inputs.clone()))?;
    Ok(Imported { id: resource.arm_id(&subscription).to_string(), inputs })
}
