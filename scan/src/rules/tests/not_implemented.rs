use super::flags;

#[test]
fn python_spares_abstract_methods_declared_or_not() {
    let source = r#"def refund(): BAD
    """Refunds a payment."""
    raise NotImplementedError
def pay(kind):
    if kind: return 1
    raise NotImplementedError(kind)
class BaseStore:
    def get(self): raise NotImplementedError
class Port:
    @abstractmethod
    def send(self): raise NotImplementedError("TODO")
    def close(self): raise NotImplementedError("subclasses close the port")
class Disk(BaseStore):
    def get(self): raise NotImplementedError("TODO") BAD
"#;
    flags("python.placeholder.not_implemented", "a.py", source);
}

#[test]
fn javascript_and_go() {
    let source = "function a() { throw new Error('Not implemented') } BAD\nfunction b() { throw new Error('bad input') }\n";
    flags("javascript.placeholder.not_implemented", "a.js", source);
    let source = r#"package a
func A() { panic("unimplemented") } BAD
func (T) B() error { return errors.New("not implemented yet") } BAD
func C() { panic(context.Canceled) }
"#;
    flags("go.placeholder.not_implemented", "a.go", source);
}

#[test]
fn a_faked_result_counts_only_if_it_is_admitted() {
    let source = r#"def rates(): BAD
    # In a real implementation, this would call the API.
    return {"vat": [0.2, None]}
def allowed(): BAD
    return True  # placeholder
def find(): BAD
    """TODO: look it up."""
    return None
def total(prices):
    # TODO: make this faster
    return sum(prices)
def marker():
    # The placeholder that SQLite takes.
    return "?"
def refund(): BAD
    raise NotImplementedError("Refund support is not implemented yet")
"#;
    flags("python.placeholder.not_implemented", "a.py", source);
    let source = "function find() { BAD\n  // TODO\n  return { items: [], next: null };\n}
class Disk implements Store { get() { throw new Error('Method not implemented.') } } BAD\n";
    flags("typescript.placeholder.not_implemented", "a.ts", source);
    let source = r#"package a
func Count() (string, error) { BAD
	// TODO: implement
	return "none", nil
}
func (T) Save() error { panic("unimplemented") } BAD
func (T) Seek() error { return errors.New("not implemented") }
func Load() error { return fmt.Errorf("not implemented") } BAD
"#;
    flags("go.placeholder.not_implemented", "a.go", source);
}

#[test]
fn a_class_that_its_neighbour_extends_is_an_interface() {
    let sender = (
        "sender.py",
        "class Sender:\n    def send(self):\n        raise NotImplementedError\n",
    );
    let mail = ("mail.py", "class Mail(Sender):\n    port = 25\n");
    assert_eq!(super::scan(&[sender]).findings.len(), 1);
    assert!(super::scan(&[sender, mail]).findings.is_empty());
}
