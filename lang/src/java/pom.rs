//! What a Maven POM says about the build, without what it says about the project itself.

use quick_xml::Reader;
use quick_xml::events::Event;

/// The elements beneath `project` that only describe it.
const METADATA: &str = "version name description url scm licenses developers contributors \
    organization inceptionYear issueManagement ciManagement mailingLists \
    properties/project.build.outputTimestamp";

/// An element's path from `project`, such as `parent/version`, and some of its text.
pub(crate) type Setting = (String, String);

/// In the order of the file; `None` if it is not XML.
pub(crate) fn settings(xml: &str) -> Option<Vec<Setting>> {
    let mut reader = Reader::from_str(xml);
    let mut open = Vec::new();
    let mut settings = Vec::new();
    loop {
        let text = match reader.read_event().ok()? {
            Event::Start(element) => {
                open.push(element.name().as_ref().to_owned());
                continue;
            }
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::Eof => break,
            Event::Comment(_) | Event::Decl(_) => continue,
            event => event.trim().to_owned(),
        };
        if !text.is_empty() {
            settings.push((open.get(1..)?.join("/"), text));
        }
    }
    // A module with no version of its own is released with its parent.
    let inherits_version = settings.iter().all(|(path, _)| path != "version");
    settings.retain(|(path, _)| {
        let mut metadata = METADATA.split_whitespace();
        !(metadata.any(|it| format!("{path}/").starts_with(&format!("{it}/")))
            || inherits_version && path == "parent/version")
    });
    Some(settings)
}

/// Whether the setting can choose a package or its version.
pub(crate) fn is_requirement((path, _): &Setting) -> bool {
    path.contains("dependenc")
        || path.contains("properties/")
        || path.starts_with("parent/")
        || path.ends_with("/version")
}
