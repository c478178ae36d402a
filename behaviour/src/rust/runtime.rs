// Runs inside the crate under test: `record` records the tests' calls, and `drive` makes ours. It
// is compiled in every edition, and without the prelude in a `no_std` crate.
//
// A line is a number and then fields, with tabs between them. Values are in their `Debug` form.

extern crate std;

use self::std::fmt::Debug;
use self::std::io::Write;
use self::std::string::{String, ToString};
use self::std::sync::atomic::{AtomicUsize, Ordering};
use self::std::time::{Duration, Instant};
use self::std::vec::Vec;
use self::std::{env, format, fs, panic, process, sync, thread};

const MOST_CALLS: usize = 600;
const TIME_A_CALL: Duration = Duration::from_secs(1);
const TIME_A_FUNCTION: Duration = Duration::from_secs(4);

/// `(&Shown(&value)).shown()` picks [`ByDebug`] where the type allows, and else [`ByNothing`].
pub(crate) struct Shown<'a, T: ?Sized + 'a>(pub(crate) &'a T);

pub(crate) trait ByDebug {
    fn shown(&self) -> String;
}

impl<T: Debug + ?Sized> ByDebug for Shown<'_, T> {
    fn shown(&self) -> String {
        format!("{:?}", self.0)
            .replace('\n', " ")
            .replace('\t', " ")
    }
}

pub(crate) trait ByNothing {
    fn shown(&self) -> String;
}

impl<T: ?Sized> ByNothing for &Shown<'_, T> {
    fn shown(&self) -> String {
        "_".to_string()
    }
}

/// A call's number, and what makes it and shows its result and its watched inputs.
pub(crate) type Call = (usize, fn(&mut Vec<String>));

fn log(id: usize, fields: &[String]) {
    let path = env::var("SHIPMOOR_TRACE").unwrap_or_default() + "/output";
    if let Ok(mut file) = fs::OpenOptions::new().append(true).open(path) {
        let line = format!("\t\t{}\t{}\n", id, fields.join("\t"));
        file.write_all(line.as_bytes()).ok();
    }
}

pub(crate) type Counter = AtomicUsize;

pub(crate) fn record(id: usize, calls: &Counter, arguments: &dyn Fn() -> Vec<String>) {
    if calls.fetch_add(1, Ordering::Relaxed) < MOST_CALLS {
        let arguments = arguments();
        if arguments.iter().all(|it| it.len() < 3000) {
            log(id, &arguments);
        }
    }
}

pub(crate) fn list(items: &[String]) -> Vec<String> {
    items.to_vec()
}

fn outcome(call: fn(&mut Vec<String>)) -> Vec<String> {
    let returned = panic::catch_unwind(|| {
        let mut fields = list(&["returned".to_string()]);
        call(&mut fields);
        fields
    });
    returned.unwrap_or_else(|cause| {
        let owned = cause.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(cause.downcast_ref::<&str>().cloned());
        let message = message.unwrap_or_default().replace('\n', " ");
        list(&["panicked".to_string(), message])
    })
}

pub(crate) fn drive(calls: &'static [Call]) {
    // The two trees differ, so what a call finds in its folder must not be the tree.
    let folder = env::temp_dir().join("calls");
    fs::create_dir_all(&folder)
        .and_then(|()| env::set_current_dir(&folder))
        .ok();
    panic::set_hook(std::boxed::Box::new(|_| {}));
    log(calls[0].0, &[]);
    let (sender, receiver) = sync::mpsc::channel();
    let worker = thread::Builder::new().stack_size(64 << 20).spawn(move || {
        let start = Instant::now();
        for &(id, call) in calls
            .iter()
            .take_while(|_| start.elapsed() < TIME_A_FUNCTION)
        {
            log(id, &outcome(call));
            log(id, &outcome(call));
            sender.send(()).ok();
        }
    });
    while worker.is_ok() {
        match receiver.recv_timeout(TIME_A_CALL) {
            Ok(()) => {}
            Err(sync::mpsc::RecvTimeoutError::Disconnected) => return,
            // Nothing else can stop the call.
            Err(sync::mpsc::RecvTimeoutError::Timeout) => process::exit(1),
        }
    }
}
