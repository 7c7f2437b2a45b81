//! Plays `openshift-install`, as far as Ignition files go. Like the real one it consumes its inputs, takes `--dir`
//! literally, makes new credentials every time, and quotes the values that it refuses.
//!
//! | Variable | Effect |
//! |---|---|
//! | `STAND_IN_KUBECONFIG` | The file to hand out as `auth/kubeconfig` |
//! | `STAND_IN_LOG` | A file to which each command is appended |
//! | `STAND_IN_FAULT` | `refuse` fails over the pull secret, `refuse-proxy` over the proxy, and `hang` never finishes the Ignition files |

use std::io::Write;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

const SCHEDULER: &str = "manifests/cluster-scheduler-02-config.yml";
const STATE: &str = ".openshift_install_state.json";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    if let Some(log) = env::var_os("STAND_IN_LOG") {
        writeln!(fs::File::options().create(true).append(true).open(log)?, "{}", arguments.join(" "))?;
    }
    match arguments[..] {
        ["coreos", "print-stream-json"] => print_stream(),
        ["create", "manifests", "--dir", folder] => create_manifests(Path::new(folder))?,
        ["create", "ignition-configs", "--dir", folder] => create_ignition_configs(Path::new(folder))?,
        _ => bail!("unknown command {arguments:?}"),
    }
    Ok(())
}

fn has_fault(name: &str) -> bool {
    env::var("STAND_IN_FAULT").is_ok_and(|fault| fault == name)
}

fn print_stream() {
    let images = |architecture: &str| {
        let location = format!("https://images.example.test/scos-live.{architecture}.iso");
        let file =
            |name: &str| json!({"location": format!("https://images.example.test/scos-live-{name}.{architecture}")});
        let pxe = json!({"kernel": file("kernel"), "initramfs": file("initramfs"), "rootfs": file("rootfs")});
        json!({"artifacts": {"metal": {"formats": {"iso": {"disk": {"location": location}}, "pxe": pxe}}}})
    };
    println!("{}", json!({"architectures": {"aarch64": images("aarch64"), "x86_64": images("x86_64")}}));
}

fn create_manifests(folder: &Path) -> Result<()> {
    let path = folder.join("install-config.yaml");
    let config: Value = serde_saphyr::from_str(&fs::read_to_string(&path).context("no install-config.yaml")?)?;
    let secret = config["pullSecret"].as_str().unwrap_or_default();
    let has_auths =
        serde_json::from_str::<Value>(secret).is_ok_and(|it| it["auths"].as_object().is_some_and(|it| !it.is_empty()));
    ensure!(has_auths && !has_fault("refuse"), "invalid install config: pullSecret: Invalid value: {secret:?}");
    ensure!(config["apiVersion"] == "v1" && config["platform"]["none"].is_object(), "invalid install config: platform");
    ensure!(config["controlPlane"]["replicas"].as_u64() > Some(0), "invalid install config: controlPlane.replicas");
    ensure!(!has_fault("refuse-proxy"), "invalid install config: proxy: Invalid value: {}", config["proxy"]);
    let bundle = config["additionalTrustBundle"].as_str();
    ensure!(bundle.is_none_or(|it| it.ends_with("-----\n") || it.ends_with("-----")), "unable to parse certificate");
    let schedulable = config["compute"][0]["replicas"] == 0;
    fs::create_dir(folder.join("manifests"))?;
    fs::create_dir(folder.join("openshift"))?;
    let scheduler = format!(
        "apiVersion: config.openshift.io/v1\nkind: Scheduler\nmetadata:\n  creationTimestamp: null\n  name: cluster\n\
         spec:\n  mastersSchedulable: {schedulable}\n  policy:\n    name: \"\"\nstatus: {{}}\n"
    );
    fs::write(folder.join(SCHEDULER), scheduler)?;
    fs::write(folder.join(STATE), config.to_string())?;
    Ok(fs::remove_file(path)?)
}

fn create_ignition_configs(folder: &Path) -> Result<()> {
    if has_fault("hang") {
        std::thread::sleep(Duration::from_mins(2));
    }
    let config: Value = serde_json::from_slice(&fs::read(folder.join(STATE))?)?;
    let scheduler: Value = serde_saphyr::from_str(&fs::read_to_string(folder.join(SCHEDULER))?)?;
    fs::remove_dir_all(folder.join("manifests"))?;
    let mut manifests = json!({});
    for entry in fs::read_dir(folder.join("openshift"))? {
        let entry = entry?;
        manifests[&*entry.file_name().to_string_lossy()] = serde_saphyr::from_str(&fs::read_to_string(entry.path())?)?;
    }
    fs::remove_dir_all(folder.join("openshift"))?;
    let identity = uuid::Uuid::new_v4().to_string();
    // The real file embeds the same things, in data URLs.
    let bootstrap = json!({"ignition": {"version": "3.2.0"}, "ca": identity, "installConfig": config, "scheduler": scheduler, "manifests": manifests});
    fs::write(folder.join("bootstrap.ign"), bootstrap.to_string())?;
    for role in ["master", "worker"] {
        let pointer = json!({"ignition": {"version": "3.2.0"}, "ca": identity, "role": role});
        fs::write(folder.join(format!("{role}.ign")), pointer.to_string())?;
    }
    fs::write(folder.join("metadata.json"), json!({"clusterID": identity}).to_string())?;
    fs::create_dir(folder.join("auth"))?;
    fs::write(folder.join("auth/kubeadmin-password"), format!("{}-{identity}", sandbox::SECRET_MARKER))?;
    let kubeconfig =
        env::var_os("STAND_IN_KUBECONFIG").map_or(Ok(b"apiVersion: v1\nkind: Config\n".into()), fs::read)?;
    Ok(fs::write(folder.join("auth/kubeconfig"), kubeconfig)?)
}
