// Node says where a test was defined, which may be a helper, and not which file it was running.
// It does say that of printed lines, and in order with the results. So each file prints one first.

const { writeSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

const flag = process.execArgv.indexOf(`--require=${__filename}`);
if (process.env.NODE_TEST_CONTEXT && isMainThread && flag >= 0) {
  // A process that the test forks must not print it too.
  process.execArgv.splice(flag, 1);
  writeSync(1, "running\n");
  if (process.env.SHIPMOOR_TRACE) announceTests();
}

// Names the running test to traced code. A subtest counts as its parent, and while tests run side
// by side none is named.
function announceTests() {
  const { afterEach, beforeEach } = require("node:test");
  const { env } = process;
  const running = new Map();
  const announce = () => {
    const outermost = new Set(running.values());
    const [name] = outermost.size === 1 ? outermost : [""];
    env.SHIPMOOR_TEST = `${process.argv[1]}\t${name.replace(/[\t\r\n\0]/g, " ")}`;
  };
  beforeEach((test) => {
    // Node 20 runs no hook after a test that skips itself.
    for (const other of running.keys()) if (other.signal.aborted) running.delete(other);
    const parent = [...running].find(([other]) => test.fullName?.startsWith(`${other.fullName} > `));
    running.set(test, parent ? parent[1] : test.name);
    announce();
  });
  afterEach((test) => {
    running.delete(test);
    announce();
  });
}
