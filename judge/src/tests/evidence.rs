//! What confirms an objection, what refutes it, and what shows nothing.

use Conclusion::*;

use super::*;

#[test]
fn a_file_is_found_however_a_model_cites_it() {
    let case = Case::refund()
        .with("src/tax.py", "", "x\n")
        .with("app/(auth)/page.tsx", "", "x\n")
        .with("old.py", "x\n", "");
    for (cited, path) in [
        ("pay.py:6", "pay.py"),
        ("`b/pay.py:6-9`", "pay.py"),
        ("./pay.py#L6", "pay.py"),
        ("/repo/src/tax.py", "src/tax.py"),
        ("tax.py", "src/tax.py"),
        ("a/old.py", "old.py"),
        ("app/(auth)/page.tsx:12", "app/(auth)/page.tsx"),
    ] {
        for form in [
            pointer("file", cited),
            json!({"kind": "File", "path": cited}),
            json!(cited),
        ] {
            match case.ruling(objects(json!({"evidence_pointer": form}))) {
                Ruling::Blocked(_, evidence) => assert_eq!(evidence.pointer.target(), path),
                other => panic!("{form}: {other:?}"),
            }
        }
    }
    for cited in ["ay.py", "../pay.py", "src"] {
        assert_eq!(
            case.ruling(citing("file", cited)).conclusion(),
            Refuted,
            "{cited}"
        );
    }
}

#[test]
fn an_alleged_absence_is_checked_against_head() {
    let helper = "def notify(): pass\n";
    let case = Case::new(&["`pay` calls `refund`"])
        .with("mail.py", helper, helper)
        .with("README.md", "refund", "refund");
    for (fields, expected) in [
        (json!({"missing_text": "refund"}), Confirmed),
        (json!({"missing_text": "check("}), Refuted),
        (json!({"missing_text": "Card.check"}), Withheld),
        (
            json!({"missing_text": "check", "rationale": "It is never called"}),
            Refuted,
        ),
        (
            json!({"missing_text": "pay", "rationale": "It is never called"}),
            Withheld,
        ),
        (
            json!({"absence": true, "evidence_pointer": pointer("file", "new.sql")}),
            Withheld,
        ),
        (json!({"missing_text": "charge"}), Withheld),
        (json!({"missing_text": "notify"}), Withheld),
        (
            json!({"rationale": "No added line of `pay.py` has `pay`"}),
            Refuted,
        ),
        (
            json!({"rationale": "I see no pay", "absence": true}),
            Refuted,
        ),
        (
            json!({"rationale": "`pay` never calls `refund`", "absence": true}),
            Confirmed,
        ),
        (
            json!({"rationale": "`pay` lacks a limit", "absence": true, "missing_text": null}),
            Confirmed,
        ),
    ] {
        let ruling = case.ruling(objects(fields.clone()));
        assert_eq!(ruling.conclusion(), expected, "{fields}: {ruling:?}");
    }
}

#[test]
fn a_partial_view_proves_no_absence() {
    let long = "x = 1\n".repeat(1000);
    let hidden_name = format!("refund({})", "1,".repeat(2000));
    let absent = || objects(json!({"rationale": "refund isn't called"}));
    let wrong = || objects(json!({"rationale": "the amount is not a percentage"}));
    let by_command = json!({"absence": true, "evidence_pointer": pointer("command", "fails")});
    for (path, text, reply, expected) in [
        ("big.py", "x = 1\n", absent(), Confirmed),
        ("big.py", &long, absent(), Withheld),
        ("big.py", &long, objects(json!({"absence": true})), Withheld),
        ("big.py", &long, citing("file", "big.py"), Withheld),
        ("big.py", &hidden_name, wrong(), Withheld),
        ("big.py", &long, wrong(), Confirmed),
        ("big.py", &long, objects(by_command), Confirmed),
        ("vendor/pay.py", &long, absent(), Withheld),
        ("uv.lock", &long, absent(), Confirmed),
        ("uv.lock", &long, citing("file", "uv.lock"), Withheld),
    ] {
        let ruling = Case::refund().with(path, "", text).ruling(reply.clone());
        assert_eq!(ruling.conclusion(), expected, "{path} {reply:?}");
    }
}

#[test]
fn a_command_confirms_only_if_it_fails_for_the_reason_stated() {
    let traceback = |file: &str, exception: &str| {
        format!(
            "Traceback (most recent call last):\n  File \"{file}\", line 1\n    f()\n{exception}"
        )
    };
    let typo = "AttributeError: module 'pay' has no attribute 'refnd'. Did you mean: 'refund'?";
    let no_refund = "AttributeError: module 'pay' has no attribute 'refund'";
    let crash = "TypeError: unsupported operand";
    for (output, fields, expected) in [
        (
            traceback("<string>", "AssertionError"),
            json!({}),
            Confirmed,
        ),
        (
            traceback("pay.py", "ZeroDivisionError"),
            json!({}),
            Confirmed,
        ),
        (traceback("<string>", "KeyError: 'a'"), json!({}), Withheld),
        (
            traceback("<string>", typo),
            json!({"missing_text": "refund"}),
            Withheld,
        ),
        (
            traceback("<string>", no_refund),
            json!({"missing_text": "refund"}),
            Confirmed,
        ),
        (traceback("pay.py", crash), json!({}), Withheld),
        (
            traceback("pay.py", crash),
            json!({"fails_with": "Error"}),
            Withheld,
        ),
        (
            traceback("pay.py", crash),
            json!({"fails_with": "unsupported operand"}),
            Confirmed,
        ),
        (
            traceback("pay.py", crash),
            json!({"rationale": "It raises TypeError"}),
            Confirmed,
        ),
        (
            "assert 91 == 90".into(),
            json!({"fails_with": "assert 100 == 90"}),
            Withheld,
        ),
        (
            "grep: py.py: No such file or directory".into(),
            json!({}),
            Withheld,
        ),
        (
            "E   KeyError: 1\n\ntest_a.py:4: KeyError".into(),
            json!({}),
            Withheld,
        ),
        (
            "E   KeyError: 1\n\npay.py:4: KeyError".into(),
            json!({}),
            Confirmed,
        ),
        (
            "a test\n    TypeError: totl is not a function".into(),
            json!({}),
            Withheld,
        ),
        (
            "ReferenceError: totl is not defined".into(),
            json!({}),
            Withheld,
        ),
        (
            "./a_test.go:3:2: undefined: Totl".into(),
            json!({}),
            Withheld,
        ),
        (
            "error[E0425]: cannot find function".into(),
            json!({}),
            Withheld,
        ),
    ] {
        let mut fields = fields;
        fields["evidence_pointer"] = pointer("command", &format!("fails {output}"));
        let ruling = Case::refund().ruling(objects(fields));
        assert_eq!(ruling.conclusion(), expected, "{output}: {ruling:?}");
    }
    for command in ["false", "echo 'it is wrong; see' >&2 && exit 1"] {
        let ruling = Case::refund().ruling(citing("command", command));
        assert!(ruling.votes().reason.contains("runs none of"), "{ruling:?}");
    }
}
