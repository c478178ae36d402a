use super::flags;

#[test]
fn python() {
    let source = "requests.get(url, verify=False) BAD
session.verify = False BAD
context.verify_mode = ssl.CERT_NONE BAD
context = ssl._create_unverified_context() BAD
requests.get(url, verify=options.verify)
archive.unpack(verify=False)
requests.get(url, verify=False)  # noqa: S501
if options.insecure:
    session.verify = False
if options.retry:
    session.verify = False BAD
";
    flags("python.trust.tls_off", "a.py", source);
    flags(
        "python.trust.tls_off",
        "tests/test_a.py",
        "requests.get(url, verify=False)\n",
    );
}

#[test]
fn javascript_and_go() {
    let source = "new Agent({ rejectUnauthorized: false }); BAD
process.env['NODE_TLS_REJECT_UNAUTHORIZED'] = '0'; BAD
new Agent({ rejectUnauthorized: true });
";
    flags("javascript.trust.tls_off", "a.js", source);
    let source = "package a
var a = tls.Config{InsecureSkipVerify: true} BAD
var b = tls.Config{InsecureSkipVerify: flag}
func f() { c.InsecureSkipVerify = true } BAD
";
    flags("go.trust.tls_off", "a.go", source);
}

#[test]
fn a_setting_of_the_same_name_opts_in() {
    let source = "f(url.rejectUnauthorized ? {} : { rejectUnauthorized: false })\n\
                  f(url.isSecure ? { rejectUnauthorized: false } : {}) BAD\n";
    flags("javascript.trust.tls_off", "a.js", source);
}

#[test]
fn a_health_check_asks_its_own_server() {
    let source = "get({ rejectUnauthorized: false })\n";
    flags("javascript.trust.tls_off", "healthcheck.js", source);
}
