// A declaration, so that it is hoisted above the code that calls it.
function _shipmoor(site) {
  const run = _shipmoor.run || (_shipmoor.run = _shipmoorStart());
  const test = run.currentTest();
  if (test !== run.test) {
    run.test = test;
    run.seen = new Set();
    // A runner that stays loaded may keep this module for a later run, with other switches.
    run.switchedOn = run.readSwitches();
  }
  if (!run.seen.has(site)) {
    run.seen.add(site);
    run.record(site);
  }
  return run.switchedOn.includes(site);
}

function _shipmoorStart() {
  const run = { readSwitches: () => [], currentTest: () => "", record() {} };
  try {
    const process = globalThis.process;
    const fs = process.getBuiltinModule ? process.getBuiltinModule("fs") : module.require("fs");
    // Tests patch these, so the real ones are taken now.
    const { openSync, readFileSync, writeSync, closeSync } = fs;
    const folder = process.env.SHIPMOOR_TRACE || "/tmp/.shipmoor-trace";
    const jest = () => globalThis[globalThis.Symbol.for("$$jest-matchers-object")]?.state;
    const vitest = () => globalThis.__vitest_worker__?.current;
    const label = (file, name) => `${file}\t${name.replace(/[\t\r\n]/g, " ")}`;
    const titles = (task) => (task && !task.filepath ? [...titles(task.suite), task.name] : []);
    const describe = () => {
      if (vitest()?.type === "test") return label(vitest().file.filepath, titles(vitest()).join(" "));
      if (jest()?.currentTestName) return label(jest().testPath, jest().currentTestName);
      return process.env.SHIPMOOR_TEST || "\t";
    };
    const readSwitches = () => readFileSync(`${folder}/input`, "utf8").split(" ").map(parseFloat);
    readSwitches();
    run.readSwitches = readSwitches;
    run.currentTest = () => vitest() || jest()?.currentTestName || process.env.SHIPMOOR_TEST || "";
    run.record = (site) => {
      const file = openSync(`${folder}/output`, "a");
      writeSync(file, `${describe()}\t${site}\n`);
      closeSync(file);
    };
  } catch {
    // Outside Node, or outside a traced run, the code runs as it was written.
  }
  return run;
}

_shipmoor(0);
