// A jest runner that keeps the test files that it is given, and runs some for each request.

const fs = require("node:fs");
const { createRequire } = require("node:module");
const { inScratch, serve } = require("./requests.cjs");

// Only jest itself is sure to have its runner within reach.
const core = Object.keys(require.cache).find((file) => file.includes("/@jest/core/build/"));
const JestRunner = createRequire(core)("jest-runner").default;

module.exports = class extends JestRunner {
  runTests(tests, watcher) {
    return serve(async ({ files, pattern }) => {
      const config = { ...this._globalConfig, testNamePattern: pattern ?? undefined };
      const runner = new JestRunner(config, this._context);
      const testResults = [];
      const add = (test, message, assertionResults) => {
        const status = message ? "failed" : "passed";
        testResults.push({ name: test.path, status, message, assertionResults });
      };
      runner.on("test-file-failure", ([test, error]) => add(test, String(error.stack), []));
      runner.on("test-file-success", ([test, result]) => {
        add(test, result.failureMessage ?? "", result.testResults.map(withoutDetails));
      });
      const hasFailed = () => testResults.some(({ status }) => status === "failed");
      for (const test of tests.filter((it) => files.includes(it.path))) {
        if (!hasFailed()) await runner.runTests([test], watcher, { serial: true });
      }
      fs.writeFileSync(inScratch("results.json"), JSON.stringify({ testResults }));
      return !hasFailed();
    });
  }
};

// They hold the values that were compared, which JSON may not be able to write.
function withoutDetails(result) {
  return { ...result, failureDetails: undefined };
}
