// Runs inside the crate under test: `record` records the tests' calls, and `drive` makes ours. It
// is compiled in every edition, and without the prelude in a `no_std` crate.
//
// A line is a number and then fields, with tabs between them. Values are in their `Debug` form.

extern crate std;

use self::std::fmt::{Debug, Display};
use self::std::io::{Read, Write};
use self::std::string::{String, ToString};
use self::std::sync::atomic::{AtomicUsize, Ordering};
use self::std::time::{Duration, Instant};
use self::std::vec::Vec;
use self::std::{env, format, fs, io, panic, process, str, sync, thread};

const MOST_CALLS: usize = 600;
const TIME_A_CALL: Duration = Duration::from_secs(1);
/// Set in the process that makes one function's calls, to that function's index.
const FUNCTION: &str = "SHIPMOOR_FUNCTION";

/// `(&&Shown(&value)).shown()` picks the first of these three traits that the type allows.
pub(crate) struct Shown<'a, T: ?Sized + 'a>(pub(crate) &'a T);

pub(crate) trait ByDebug {
    fn shown(&self) -> String;
}

pub(crate) trait ByDisplay {
    fn shown(&self) -> String;
}

pub(crate) trait ByNothing {
    fn shown(&self) -> String;
}

impl<T: Debug + ?Sized> ByDebug for &Shown<'_, T> {
    fn shown(&self) -> String {
        on_one_line(&format!("{:?}", self.0))
    }
}

impl<T: Display + ?Sized> ByDisplay for &&Shown<'_, T> {
    fn shown(&self) -> String {
        format!("Display({:?})", self.0.to_string())
    }
}

impl<T: ?Sized> ByNothing for Shown<'_, T> {
    fn shown(&self) -> String {
        "_".to_string()
    }
}

fn on_one_line(text: &str) -> String {
    text.replace('\n', " ").replace('\t', " ")
}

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

/// The numbers and strings of one call. They live for ever, as literals do.
pub(crate) struct Data(Vec<&'static [u8]>);

impl Data {
    pub(crate) fn bytes(&self, index: usize) -> &'static [u8] {
        self.0[index]
    }

    pub(crate) fn text(&self, index: usize) -> &'static str {
        str::from_utf8(self.0[index]).expect("it was written from text")
    }

    pub(crate) fn parse<T: str::FromStr>(&self, index: usize) -> T {
        match self.text(index).parse() {
            Ok(value) => value,
            Err(_) => process::exit(1),
        }
    }
}

/// Makes a call, and shows its result and its watched inputs.
pub(crate) type Template = fn(&Data, &mut Vec<String>);

/// The calls of one function. `batch.rs` describes the rows.
pub(crate) struct Batch {
    pub(crate) milliseconds: u64,
    pub(crate) templates: &'static [Template],
    pub(crate) rows: &'static str,
}

/// Each function gets a process of its own. One that hangs or aborts then takes no other along,
/// and what it prints goes to a file, and not to the test runner.
pub(crate) fn drive(test: &str, batches: &'static [Batch]) -> io::Result<()> {
    if let Some(index) = env::var(FUNCTION)
        .ok()
        .and_then(|it| it.parse::<usize>().ok())
    {
        return make_calls_in_time(&batches[index]);
    }
    // The runner names a test without its crate.
    let test = test.split_once("::").map_or(test, |(_, rest)| rest);
    // The two trees differ, so what a call finds in its folder must not be the tree.
    let folder = env::temp_dir().join(format!("calls-{}-{}", process::id(), test.replace(':', "")));
    fs::create_dir_all(&folder)?;
    for index in 0..batches.len() {
        process::Command::new(env::current_exe()?)
            .arg(test)
            .arg("--exact")
            .arg("--nocapture")
            .env(FUNCTION, index.to_string())
            .current_dir(&folder)
            .stdin(process::Stdio::null())
            .stdout(fs::File::create(folder.join(".printed"))?)
            .stderr(process::Stdio::null())
            .status()?;
    }
    Ok(())
}

fn make_calls_in_time(batch: &'static Batch) -> io::Result<()> {
    panic::set_hook(std::boxed::Box::new(|_| {}));
    let (sender, receiver) = sync::mpsc::channel();
    let worker = thread::Builder::new().stack_size(64 << 20);
    worker.spawn(move || make_calls(batch, &sender))?;
    while receiver.recv_timeout(TIME_A_CALL).is_ok() {}
    // Nothing else can stop a call.
    process::exit(0)
}

fn make_calls(batch: &Batch, progress: &sync::mpsc::Sender<()>) -> io::Result<()> {
    let mut output = fs::File::open(".printed")?;
    let mut printed = || -> io::Result<String> {
        let mut bytes = Vec::new();
        io::stdout().flush()?;
        output.read_to_end(&mut bytes)?;
        bytes.truncate(20_000);
        Ok(format!("{:?}", String::from_utf8_lossy(&bytes)))
    };
    printed()?;
    let deadline = Instant::now() + Duration::from_millis(batch.milliseconds);
    for (index, row) in batch
        .rows
        .lines()
        .take_while(|_| Instant::now() < deadline)
        .enumerate()
    {
        let fields: Vec<&str> = row.split(' ').collect();
        let number = |index: usize| fields[index].parse::<usize>().unwrap_or_default();
        let data = Data(fields[3..].iter().map(|it| from_hex(it)).collect());
        if index == 0 {
            log(number(0), &[]);
        }
        for _ in 0..number(1) {
            let mut outcome = outcome(batch.templates[number(2)], &data);
            outcome.insert(1, printed()?);
            log(number(0), &outcome);
            progress.send(()).ok();
        }
    }
    Ok(())
}

fn from_hex(digits: &str) -> &'static [u8] {
    let byte = |at: usize| u8::from_str_radix(&digits[at..at + 2], 16).unwrap_or_default();
    (0..digits.len())
        .step_by(2)
        .map(byte)
        .collect::<Vec<_>>()
        .leak()
}

fn outcome(template: Template, data: &Data) -> Vec<String> {
    let returned = panic::catch_unwind(|| {
        let mut fields = list(&["returned".to_string()]);
        template(data, &mut fields);
        fields
    });
    returned.unwrap_or_else(|cause| {
        let owned = cause.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(cause.downcast_ref::<&str>().cloned());
        list(&[
            "panicked".to_string(),
            on_one_line(message.unwrap_or_default()),
        ])
    })
}
