//! Secrets made at run time in every form that we know, and code that must stay as it is.

use proptest::prelude::*;
use regex::{Captures, Regex};

use super::*;

const FORMS: &str = include_str!("forms.txt");

fn forms() -> impl Iterator<Item = &'static str> {
    FORMS.lines().filter(|line| !line.starts_with("# "))
}

fn fill(form: &str, random: &mut fastrand::Rng) -> String {
    const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmnopqrstuvwxyz";
    static SLOT: LazyLock<Regex> = LazyLock::new(|| Regex::new("<([auhdbp])([0-9]+)>").unwrap());
    let draw = |slot: &Captures<'_>| -> String {
        let alphabet = match &slot[1] {
            "u" => LETTERS[..36].to_owned(),
            "h" => "0123456789abcdef".to_owned(),
            "d" => "0123456789".to_owned(),
            "b" => format!("{LETTERS}+/"),
            "p" => format!("{LETTERS}!@#%^*-_+"),
            _ => LETTERS.to_owned(),
        };
        (0..slot[2].parse().unwrap())
            .map(|_| char::from(*random.choice(alphabet.as_bytes()).unwrap()))
            .collect()
    };
    SLOT.replace_all(form, draw).replace('⏎', "\n")
}

#[test]
fn each_form_loses_its_secret_and_nothing_else() {
    let (mut random, mut wrong) = (fastrand::Rng::with_seed(1), Vec::new());
    for (form, ending) in forms().flat_map(|form| {
        ["\n", "\r\n"]
            .repeat(10)
            .into_iter()
            .map(move |ending| (form, ending))
    }) {
        let text = format!("first é\n{}\n", fill(form, &mut random)).replace('\n', ending);
        let [before, secret, after] = text.split(['«', '»']).collect::<Vec<_>>()[..] else {
            panic!("{form}")
        };
        let expected = format!(
            "{before}{}{after}",
            vec![PLACEHOLDER; secret.lines().count()].join(ending)
        );
        let masked = mask(&format!("{before}{secret}{after}"));
        if *masked != expected || mask(&masked) != masked {
            wrong.push(format!("{text:?} -> {masked:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn ordinary_code_stays_readable() {
    let code = r#"
token = lexer.next_token()
token = tokens[i + 1]
token = "identifier"
        self.password = password
password = form.password1
password = getpass("Password: ")
password = os.environ["DB_PASSWORD"]
secret = base64.b64decode(blob)
api_key = os.getenv("OPENAI_API_KEY")
connect(user=user, password=db_password, token=token2)
    password=new_password,
    PASSWORD=settings.PASSWORD,
def login(password: str, token: Optional[str] = None, secret=None):
    password: SecretStr
    secret: [u8; 32],
    secret: Vec<u8>,
    password: string
    let secret = &self.keys[0];
    let token = Token::Utf8String;
if password == confirmation: pass
PASSWORD = "password"
PASSWORD_FIELD = "user_pass1"
API_KEY_HEADER = "X-Api-Key"
fields = ["password", "username"]
labels = {"password": "Enter your password"}
errors.password = 'Use at least 10 characters';
print("password: " + password + "!")
cache_key = "user:profile:settings:v2"
sorted(items, key=operator.itemgetter1)
password = password.encode("latin1")
"@inquirer/password": "^5.1.0",
See [Auth Kit][drf-auth-kit], or give "name and password" or "verifyUser".
second_pass = "optimise"
PWD=/home/app/project
private_key = "/etc/ssl/private/server.pem"
password: ${{ secrets.DB_PASSWORD }}
DB_PASSWORD=$POSTGRES_PASSWORD
API_KEY=<your key>
url = f"postgres://{user}:{password}@{host}/app"
https://registry.example:8443/@scope/package
ssh://git@git.example/a.git
headers["Authorization"] = f"Bearer {token}"
Basic authentication is described in the token documentation.
Pass --password followed by the word.
mkdir -p build2024 && docker run -u 1000:1000 -p 3306:3306 mysql
pip install sk-learn-compatible-estimators
commit = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
<Token>{children}</Token>
ids = ["123e4567-e89b-12d3-a456-426614174000", "aGVsbG8sIHdvcmxkLCBhbmQgbW9yZSB0ZXh0IQ=="]
run("TestParseRepeatedFlagsWithUtf8Names", 'SKIP_WHEN_THE_NETWORK_IS_UNAVAILABLE_2')
DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
  clientSecret: process.env.GITHUB_SECRET!,
"ACCESS_TOKEN": "\${SERVER_TOKEN}", "next-auth": "npm:next-auth@^4.24.11"
client.login(user, password), login("bob", "wrong"), auth("basic", "/login2")
The password is required, the secret is base64-encoded and the token is invalid.
echo "$TOKEN" | docker login --password-stdin
variable "db_password" { default = null }
kind: ConfigMap
data:
  mode: fast
if pem.startswith("-----BEGIN PRIVATE KEY-----"): run(payload); end = "-----END PRIVATE KEY-----"
"#;
    let altered: Vec<_> = mask(code)
        .masked_lines()
        .zip(code.lines())
        .filter(|(masked, line)| masked != line)
        .collect();
    assert_eq!(altered, []);
}

#[test]
fn only_a_real_shape_is_certain() {
    let random = &mut fastrand::Rng::with_seed(2);
    for (form, expected) in [
        ("token = 'ghp_<a36>'", ("GitHub token", true)),
        ("AKIA<u9>EXAMPLE", ("AWS access key", false)),
        (
            "-----BEGIN PRIVATE KEY-----⏎<b64>⏎<b64>⏎-----END PRIVATE KEY-----",
            ("private key", true),
        ),
        ("password = '<a12>'", ("value of a secret name", false)),
    ] {
        let found: Vec<_> = secrets(&fill(form, random))
            .iter()
            .map(|secret| (secret.kind, secret.certain))
            .collect();
        assert_eq!(found, [expected], "{form}");
    }
}

#[test]
fn a_secret_longer_than_the_probe_goes_whole() {
    let masked = mask(&fill(
        "a(token='<a5000>', b='eyJ<a3000>.<a900>')",
        &mut fastrand::Rng::with_seed(3),
    ));
    assert_eq!(masked, "a(token='[masked]', b='[masked]')");
}

#[test]
fn masked_text_is_cut_and_combined() {
    let text = mask("one\r\ntwö\nthree");
    assert_eq!(
        crate::masked!("{}:{}", 2usize, text.window(1..9).quoted()),
        r#"2:"twö\nthree""#
    );
    assert_eq!(text.shortened(8), "one\r\ntw…");
    assert_eq!(
        serde_json::from_str::<Masked>(r#""password='hunter2'""#).unwrap(),
        "password='[masked]'"
    );
}

fn fragments() -> impl Strategy<Value = String> {
    let random = &mut fastrand::Rng::with_seed(4);
    let whole: Vec<_> = forms()
        .map(|form| fill(form, random).replace(['«', '»'], ""))
        .collect();
    let cut = (
        prop::sample::select(whole),
        0..60usize,
        0..200usize,
        prop::sample::select(&["", "é", "\n", "\r", "\\", "\""][..]),
    );
    let piece = cut.prop_map(|(text, skip, take, end)| {
        text.chars()
            .skip(skip.saturating_sub(30))
            .take(take)
            .collect::<String>()
            + end
    });
    prop::collection::vec(piece, 1..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_keeps_its_lines(text in fragments()) {
        prop_assert_eq!(mask(&text).lines().count(), text.lines().count());
    }
}
