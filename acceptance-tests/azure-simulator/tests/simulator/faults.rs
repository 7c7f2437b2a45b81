use azure_simulator::{Fault, Match, Service, Settings};

use crate::caller::{Caller, eastus};

#[tokio::test]
async fn faults_apply_by_ordinal_and_count_until_lifted() {
    let caller = Caller::new(Settings::instant());
    let twice = caller.azure.inject(Match::get("/fleet$"), Fault::status(404, "Gone").after(1).times(2));
    let always = caller.azure.inject(Match::service(Service::Arm), Fault::status(503, "Down").after(4).always());
    let mut statuses = Vec::new();
    for _ in 0..6 {
        statuses.push(caller.get(&caller.group).await.status);
    }
    assert_eq!((statuses, twice.hits()), (vec![200, 404, 404, 200, 503, 503], 2));
    always.lift();
    assert_eq!(caller.get(&caller.group).await.status, 200);
}

#[tokio::test]
async fn a_lost_reply_takes_effect_and_a_refused_request_does_not() {
    let caller = Caller::new(Settings::instant());
    let group = caller.azure.group_id("new");
    for (fault, exists) in [(Fault::refused(), false), (Fault::lost_reply(), true)] {
        caller.azure.inject(Match::put("new"), fault);
        assert!(caller.arm("PUT", &group).json(&eastus()).send().await.is_err());
        assert_eq!(caller.azure.resource(&group).is_some(), exists);
    }
    let log = caller.azure.exchanges();
    assert!(log.len() == 2 && log.iter().all(|it| it.injected && it.status.is_none() && it.request_json() == eastus()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_held_request_waits_until_it_is_released() {
    let caller = Caller::new(Settings::instant());
    let group = caller.azure.group_id("new");
    let hold = caller.azure.inject(Match::write("new"), Fault::hold());
    let request = tokio::spawn(caller.arm("PUT", &group).json(&eastus()).send());
    hold.wait_for_hits(1);
    assert_eq!(caller.get(&group).await.status, 404);
    hold.lift();
    assert_eq!(request.await.unwrap().unwrap().status(), 201);
    let log = caller.azure.exchanges();
    assert!(log[0].overlaps(&log[1]));
}

#[tokio::test]
async fn an_operation_can_be_made_to_fail_or_be_canceled() {
    let caller = Caller::new(Settings::instant());
    let id = caller.id("Network/networkSecurityGroups/nsg");
    let cases =
        [(Fault::canceled_operation(), "Canceled", None), (Fault::failed_operation("Oops"), "Failed", Some("Failed"))];
    for (fault, status, state) in cases {
        caller.azure.inject(Match::put("nsg"), fault);
        assert_eq!(caller.finish(caller.put(&id, eastus()).await).await.json["status"], status);
        assert_eq!(caller.get(&id).await.json["properties"]["provisioningState"].as_str(), state);
    }
}
