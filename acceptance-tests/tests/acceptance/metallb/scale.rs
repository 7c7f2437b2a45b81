use acceptance_tests::*;

fn pools(count: usize) -> String {
    format!(
        r#"resource "metallb_pool" "many" {{
             provider  = hcp
             count     = {count}
             name      = "pool${{count.index}}"
             namespace = local.namespace
             addresses = ["${{local.subnet}}.${{count.index}}"]
           }}"#
    )
}

/// The requests of a plan that changes nothing. None may be a list, whose size would grow with the pools too.
fn requests_of_a_plan(test: &Test) -> usize {
    let proxy = test.proxy();
    test.plan().assert_empty();
    test.connect(test.sandbox().admin());
    let requests = proxy.requests();
    let odd = requests.iter().find(|request| request.method != "GET" || !request.path.contains("/pool"));
    assert_eq!(odd.map(|request| &request.path), None);
    requests.len()
}

/// The pools are made once, and both CLIs plan them.
#[test]
fn a_plan_of_200_pools_makes_a_fixed_number_of_requests_for_each() {
    let terraform = Test::new(Cli::Terraform);
    let mut tofu = Test::new(Cli::Tofu);
    (tofu.namespace, tofu.subnet) = (terraform.namespace.clone(), terraform.subnet.clone());
    let [few, many] = [2, 200].map(|count| {
        terraform.config(pools(count)).run(&["apply", "-json", "-auto-approve"]).expect_success();
        tofu.config(pools(count)).write("terraform.tfstate", terraform.state_text());
        [&terraform, &tofu].map(requests_of_a_plan)
    });
    assert_eq!(many, few.map(|requests| requests * 100));
    assert!(few.iter().all(|requests| (2..=6).contains(requests)), "{few:?}");
}

#[test]
fn an_apply_lists_the_pools_once_and_still_sees_those_that_it_made() {
    let test = Test::new(Cli::Terraform);
    let proxy = test.proxy();
    let late = crate::hcl::named_pool("late", r#"["${local.subnet}.3"]"#, "depends_on = [metallb_pool.many]");
    test.config(pools(8) + &late).apply_fails().assert_error(&["overlaps", "pool3"]);
    let lists = proxy.requests().into_iter().filter(|it| it.method == "GET" && it.path.ends_with("ipaddresspools?"));
    assert_eq!(lists.count(), 3, "one in the plan, one in the apply, and one to be sure of the overlap");
}
