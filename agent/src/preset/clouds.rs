//! The clouds that claude can reach its model through. Each one's credentials and hosts are allowed
//! only when claude is set to use it.

use std::collections::BTreeSet;

use super::{Profile, owned, read_settings};
use crate::environment::Environment;

/// The switch for each service on AWS, and its hosts, with `{}` for the region.
const AWS_SERVICES: &[(&str, &[&str])] = &[
    (
        "CLAUDE_CODE_USE_BEDROCK",
        &[
            "bedrock-runtime.{}.amazonaws.com",
            "bedrock.{}.amazonaws.com",
        ],
    ),
    ("CLAUDE_CODE_USE_MANTLE", &["bedrock-mantle.{}.api.aws"]),
    (
        "CLAUDE_CODE_USE_ANTHROPIC_AWS",
        &["aws-external-anthropic.{}.api.aws"],
    ),
];
const AWS_LOGIN_HOSTS: &[&str] = &[
    "sts.amazonaws.com",
    "sts.{}.amazonaws.com",
    "portal.sso.{}.amazonaws.com",
    "oidc.{}.amazonaws.com",
];

pub(super) fn add(profile: &mut Profile, environment: &Environment) {
    for (switch, hosts) in AWS_SERVICES {
        if environment.is_on(switch) {
            add_aws(profile, environment, hosts);
        }
    }
    if environment.is_on("CLAUDE_CODE_USE_VERTEX") {
        add_google(profile, environment, vertex_hosts(environment));
    }
    if environment.is_on("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD") {
        add_google(profile, environment, owned(&["claude"]));
    }
    if environment.is_on("CLAUDE_CODE_USE_FOUNDRY") {
        add_foundry(profile, environment);
    }
}

fn add_aws(profile: &mut Profile, environment: &Environment, hosts: &[&str]) {
    for region in aws_regions(environment) {
        for host in hosts.iter().chain(AWS_LOGIN_HOSTS) {
            profile
                .hosts
                .push(format!("{}:443", host.replace("{}", &region)));
        }
    }
    let endpoints = environment.values(|name| name.starts_with("AWS_ENDPOINT_URL"));
    profile.hosts.extend(endpoints);
    profile.variables.push("AWS_*".to_owned());
    profile.reads.extend(environment.in_home(".aws"));
    profile.reads.extend(environment.paths(&[
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
    ]));
}

/// Every region that the variables or the profiles name. One profile may take its role from
/// another, and single sign-on has a region of its own.
fn aws_regions(environment: &Environment) -> BTreeSet<String> {
    let mut regions = BTreeSet::from(["us-east-1".to_owned()]);
    regions.extend(
        environment.values(|name| name.ends_with("AWS_REGION") || name == "AWS_DEFAULT_REGION"),
    );
    for (variable, default) in [
        ("AWS_CONFIG_FILE", ".aws/config"),
        ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
    ] {
        let file = environment
            .path(variable)
            .or_else(|| environment.in_home(default));
        for line in read_settings(file).lines() {
            if let Some((key, value)) = line.split_once('=')
                && matches!(key.trim(), "region" | "sso_region")
            {
                regions.extend(value.split_whitespace().next().map(str::to_owned));
            }
        }
    }
    regions
}

/// Beneath `googleapis.com`.
fn vertex_hosts(environment: &Environment) -> Vec<String> {
    let mut regions =
        environment.values(|name| name == "CLOUD_ML_REGION" || name.starts_with("VERTEX_REGION_"));
    regions.extend(owned(&["us-east5", "global"]));
    let host = |region: String| match region.as_str() {
        "global" => "aiplatform".to_owned(),
        "eu" | "us" => format!("aiplatform.{region}.rep"),
        _ => format!("{region}-aiplatform"),
    };
    regions.into_iter().map(host).collect()
}

fn add_google(profile: &mut Profile, environment: &Environment, mut services: Vec<String>) {
    services.extend(owned(&["oauth2", "sts", "iamcredentials"]));
    for service in services {
        profile.hosts.push(format!("{service}.googleapis.com:443"));
    }
    profile.variables.extend(owned(&[
        "GOOGLE_*",
        "GCLOUD_PROJECT",
        "CLOUDSDK_*",
        "CLOUD_ML_REGION",
        "VERTEX_REGION_*",
    ]));
    profile.reads.extend(environment.in_home(".config/gcloud"));
    let files = environment.paths(&["GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG"]);
    profile.reads.extend(files);
}

fn add_foundry(profile: &mut Profile, environment: &Environment) {
    if let Some(resource) = environment.get("ANTHROPIC_FOUNDRY_RESOURCE") {
        profile
            .hosts
            .push(format!("{resource}.services.ai.azure.com:443"));
    }
    let keys = ["ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"];
    if keys.iter().any(|name| environment.get(name).is_some()) {
        return;
    }
    // With no key, claude signs in through Entra ID.
    let authority = environment.get("AZURE_AUTHORITY_HOST");
    profile.hosts.push(
        authority
            .unwrap_or("login.microsoftonline.com:443")
            .to_owned(),
    );
    profile.variables.push("AZURE_*".to_owned());
    profile.reads.extend(environment.in_home(".azure"));
    profile.reads.extend(environment.paths(&[
        "AZURE_CONFIG_DIR",
        "AZURE_CLIENT_CERTIFICATE_PATH",
        "AZURE_FEDERATED_TOKEN_FILE",
    ]));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(variables: &[(&str, &str)]) -> Profile {
        let mut profile = Profile::default();
        add(&mut profile, &variables.iter().copied().collect());
        profile
    }

    #[test]
    fn each_cloud_gets_the_hosts_of_its_configured_regions() {
        let config = tempfile::NamedTempFile::new().unwrap();
        let text = "[profile a]\r\nregion = eu-west-3 # Paris\r\n[sso-session b]\r\nsso_region=ca-central-1";
        std::fs::write(&config, text).unwrap();
        let config = ("AWS_CONFIG_FILE", config.path().to_str().unwrap());
        for (cloud, variable, host) in [
            ("BEDROCK", config, "bedrock-runtime.eu-west-3.amazonaws.com"),
            ("BEDROCK", config, "portal.sso.ca-central-1.amazonaws.com"),
            (
                "MANTLE",
                ("AWS_REGION", "us-west-2"),
                "bedrock-mantle.us-west-2.api.aws",
            ),
            (
                "ANTHROPIC_AWS",
                config,
                "aws-external-anthropic.eu-west-3.api.aws",
            ),
            (
                "VERTEX",
                ("CLOUD_ML_REGION", "eu"),
                "aiplatform.eu.rep.googleapis.com",
            ),
            (
                "VERTEX",
                ("VERTEX_REGION_X", "asia-east1"),
                "asia-east1-aiplatform.googleapis.com",
            ),
            (
                "FOUNDRY",
                ("AZURE_CLIENT_ID", "1"),
                "login.microsoftonline.com",
            ),
        ] {
            let switch = format!("CLAUDE_CODE_USE_{cloud}");
            let hosts = profile(&[(&switch, "1"), variable]).hosts;
            assert!(hosts.contains(&format!("{host}:443")), "{host}: {hosts:?}");
            let off = profile(&[(&switch, "0"), variable]);
            assert!(off.hosts.is_empty() && off.variables.is_empty() && off.reads.is_empty());
        }
    }
}
