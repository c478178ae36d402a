// Node says where a test was defined, which may be a helper, and not which file it was running.
// It does say that of printed lines, and in order with the results. So each file prints one first.

const { writeSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

const flag = process.execArgv.indexOf(`--require=${__filename}`);
if (process.env.NODE_TEST_CONTEXT && isMainThread && flag >= 0) {
  // A process that the test forks must not print it too.
  process.execArgv.splice(flag, 1);
  writeSync(1, "running\n");
}
