//! `terraform-provider-hcp install`: puts this binary where Terraform and OpenTofu find it without a registry.

use std::path::PathBuf;
use std::{env, fs, io};

/// Copies the running binary into the user's implied plugin mirror, and gives its new path.
pub fn install(source: &str, version: &str) -> io::Result<PathBuf> {
    let folder = mirror()?.join(source).join(version).join(platform());
    fs::create_dir_all(&folder)?;
    let target = folder.join(format!("terraform-provider-hcp_v{version}{}", env::consts::EXE_SUFFIX));
    // Renamed into place, since a binary that is running cannot be overwritten.
    let staged = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
    fs::copy(env::current_exe()?, &staged)?;
    staged.persist(&target)?;
    Ok(target)
}

fn mirror() -> io::Result<PathBuf> {
    let folder = if cfg!(windows) {
        env::var_os("APPDATA").map(|data| PathBuf::from(data).join("terraform.d"))
    } else {
        env::home_dir().map(|home| home.join(".terraform.d"))
    };
    Ok(folder.ok_or_else(|| io::Error::other("the home directory is not known"))?.join("plugins"))
}

/// The operating system and architecture as Go names them, such as `linux_amd64`.
fn platform() -> String {
    let system = match env::consts::OS {
        "macos" => "darwin",
        other => other,
    };
    let architecture = match env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{system}_{architecture}")
}
