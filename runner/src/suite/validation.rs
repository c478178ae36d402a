//! The mistakes in a suite's config that its types let through.

use globset::Glob;
use shipmoor_core::config::{Readiness, RunnerKind, SuiteConfig};

/// The error ends a sentence that begins with the suite's name.
pub(super) fn validate(config: &SuiteConfig) -> Result<(), String> {
    let dir = config.dir.as_deref().unwrap_or_default();
    if dir.starts_with('/') || dir.split('/').any(|part| part == "..") {
        return Err("has a `dir` outside the project; give a relative path without `..`".into());
    }
    if matches!(config.runner, RunnerKind::Junit | RunnerKind::Command) && config.command.is_none()
    {
        return Err("needs a `command`".into());
    }
    if (config.runner == RunnerKind::Junit) != config.report.is_some() {
        return Err("must have both `runner: junit` and a `report`, or neither".into());
    }
    if config.timeout == Some(0) {
        return Err("needs a `timeout` of at least 1 second".into());
    }
    if let Some(error) = config.paths.iter().find_map(|glob| Glob::new(glob).err()) {
        return Err(format!("has a bad glob in `paths`: {error}"));
    }
    let mut services = config.services.iter();
    if services.any(|service| service.ready == Some(Readiness::Port(0))) {
        return Err("has a service that is `ready` on port 0; ports start at 1".into());
    }
    Ok(())
}
