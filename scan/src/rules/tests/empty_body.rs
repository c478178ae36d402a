use super::flags;

#[test]
fn python_spares_what_is_empty_by_design() {
    let source = r#"def refund(): BAD
    """Refunds a payment."""
    pass
async def charge(): ... BAD
@overload
def pay(x: int): ...
@click.group()
def cli(): pass
@app.route("/")
def index(): BAD
    pass  # TODO
def hook():
    pass  # Plugins replace this.
class Store(Protocol):
    def get(self): ...
class Port(ABC):
    @abc.abstractmethod
    def send(self):
        pass  # TODO in each subclass
class Listener:
    def on_event(self): pass
class Quiet(Listener):
    def on_event(self): pass
class Service:
    def __init__(self): pass
    def cancel(self): BAD
        pass
if TYPE_CHECKING:
    def typed(): ...
"#;
    flags("python.placeholder.empty_body", "a.py", source);
    flags(
        "python.placeholder.empty_body",
        "test_a.py",
        "def test_pay(): pass BAD\ndef callback(): pass\n",
    );
}

#[test]
fn typescript() {
    let source = "export function refund() {} BAD
export const charge = async () => { BAD
  // TODO
};
function noop() {}
function pay(x: string): void;
items.forEach(() => {});
const handlers = { close() {} };
class Service {
  constructor(private db: Db) {}
  cancel() {} BAD
}
abstract class Port { abstract send(): void; onOpen() {} }
class Quiet extends Port { send() {} }
";
    flags("typescript.placeholder.empty_body", "a.ts", source);
}

#[test]
fn go() {
    let source = "package a\nfunc Refund() {} BAD\nfunc (T) isNode() {}\nfunc (T) Pay() { BAD\n\t// TODO\n}\nfunc asm()\n";
    flags("go.placeholder.empty_body", "a.go", source);
    flags(
        "go.placeholder.empty_body",
        "a.go",
        "//go:build windows\n\npackage a\nfunc setUp() {}\n",
    );
}

#[test]
fn what_a_model_leaves_for_later() {
    let source = r#"def refund(): BAD
    """Refunds a payment."""
def charge(): BAD
    # Implementation goes here
    pass
@router.post("/pay")
async def pay(): ... BAD
class Events:
    def on_open(self):
        """Called once the port is open."""
"#;
    flags("python.placeholder.empty_body", "a.py", source);
    let source = "const refund = function () {}; BAD\nfunction pay() { BAD\n  // Your code here\n}\nrun(function () {});\n";
    flags("javascript.placeholder.empty_body", "a.js", source);
}

#[test]
fn a_method_that_a_neighbour_has_too_may_have_nothing_to_do() {
    let text = (
        "text.py",
        "class Text:\n    def configure(self):\n        pass\n",
    );
    let pdf = (
        "pdf.py",
        "class Pdf:\n    def configure(self):\n        load()\n",
    );
    assert_eq!(super::scan(&[text]).findings.len(), 1);
    assert!(super::scan(&[text, pdf]).findings.is_empty());
}

#[test]
fn a_docstring_may_say_that_there_is_nothing_to_do() {
    let source = "def a():\n    'Does nothing.'\ndef b(): BAD\n    'Notes a payment.'\n";
    flags("python.placeholder.empty_body", "a.py", source);
    let source = "def undo(*_): pass\nRunPython(do, undo)\n";
    flags("python.placeholder.empty_body", "migrations/a.py", source);
}
