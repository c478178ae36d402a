// A mocha reporter that writes each result as a JSON line, and runs only the selected tests.
//
// Mocha adds the files on its command line to those in its settings, and its --grep would replace
// the project's own. So every file is loaded as usual, and the selection is made here.

const { appendFileSync, readFileSync, realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { inspect } = require("node:util");

const Mocha = createRequire(realpathSync(process.argv[1]))("mocha");
const selection = JSON.parse(readFileSync(join(__dirname, "selection.json"), "utf8"));
const leftOut = new Set(JSON.parse(readFileSync(join(__dirname, "left_out.json"), "utf8")));

function write(event, fields = {}) {
  const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  appendFileSync(join(__dirname, "events.jsonl"), `${JSON.stringify({ event, ...fields }, wellFormed)}\n`);
}

function describe(error) {
  if (typeof error?.stack !== "string") return inspect(error);
  return error.stack.includes(error.message) ? error.stack : `${error.message}\n${error.stack}`;
}

// A file that the tree lacks was compiled from the test file whose path ends most like its own.
const sources = new Map(selection.scripts.map((script) => [script, script]));
function sourceOf(file = "") {
  if (!sources.has(file)) {
    const stem = (path) => path.replace(/\.\w+$/, "");
    let alike = [];
    let ending = "";
    for (const name of stem(file).split("/").reverse()) {
      ending = `/${name}${ending}`;
      const closer = selection.tests.filter((source) => stem(source).endsWith(ending));
      if (closer.length === 0) break;
      alike = closer;
    }
    sources.set(file, alike.length === 1 ? alike[0] : file);
  }
  return sources.get(file);
}

// One file that cannot be loaded must not stop the others.
const { loadFilesAsync } = Mocha.prototype;
Mocha.prototype.loadFilesAsync = async function (...options) {
  const { files, suite } = this;
  for (const file of files) {
    this.files = [file];
    const suites = suite.suites.length;
    try {
      await loadFilesAsync.apply(this, options);
    } catch (error) {
      write("broken", { file: sourceOf(file), output: describe(error) });
      // After an error inside `describe`, mocha would nest every later file in that suite.
      if (suite.suites.length > suites) {
        suite.suites.length = suites;
        this.ui(this.options.ui);
      }
    }
  }
  this.files = files;
  select(suite);
};

function select(suite) {
  const { files, titles } = selection;
  const isNamed = (test) => !titles || test.titlePath().some((title) => titles.includes(title));
  if (files) suite.tests = suite.tests.filter((test) => files.includes(sourceOf(test.file)) && isNamed(test));
  suite.tests = suite.tests.filter((test) => !leftOut.has(sourceOf(test.file)));
  suite.bail(false);
  suite.suites.forEach(select);
}

function testsIn(suite) {
  const tests = [];
  suite.eachTest((test) => tests.push(test));
  return tests;
}

module.exports = function Recorder(runner) {
  const unreported = new Set(testsIn(runner.suite));
  const firstFailures = new Map();

  function record(test, status, output = "") {
    // Each retry runs a copy of the test.
    const original = test.retriedTest?.() ?? test;
    unreported.delete(original);
    const retried = status === "passed" && firstFailures.has(original);
    write("test", {
      id: test.fullTitle(),
      file: sourceOf(test.file ?? test.parent?.file),
      names: test.titlePath(),
      status,
      output: retried ? firstFailures.get(original) : output,
      was_retried: retried,
      seconds: (test.duration ?? 0) / 1000,
    });
  }

  // Names the running test to traced code.
  if (process.env.SHIPMOOR_TRACE) {
    runner.on("test", (test) => {
      process.env.SHIPMOOR_TEST = `${sourceOf(test.file)}\t${test.fullTitle().replace(/[\t\r\n]/g, " ")}`;
    });
    runner.on("test end", () => delete process.env.SHIPMOOR_TEST);
  }
  runner.on("pass", (test) => record(test, "passed"));
  runner.on("pending", (test) => record(test, "skipped"));
  runner.on("retry", (test, error) => firstFailures.set(test.retriedTest?.() ?? test, describe(error)));
  runner.on("fail", (failed, error) => {
    // A hook that fails takes with it the tests of its suite that have yet to run.
    const lost = failed.type === "hook" ? testsIn(failed.parent).filter((test) => unreported.has(test)) : [];
    for (const test of lost.length > 0 ? lost : [failed]) record(test, "failed", describe(error));
  });
  runner.on("end", () => {
    if (runner._abort) return;
    for (const test of unreported) record(test, "skipped", "left out by `.only` or a filter");
    write("end");
  });
};
