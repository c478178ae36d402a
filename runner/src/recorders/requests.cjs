// Takes the requests of a series of runs, one at a time. The first only asks whether we are ready.

const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");

const inScratch = (name) => path.join(__dirname, "..", name);
exports.inScratch = inScratch;

// `run` is given the files and a pattern for the tests' names, and says whether all passed.
exports.serve = async (run) => {
  const steps = readline.createInterface({ input: fs.createReadStream(inScratch("steps")) });
  for await (const step of steps) {
    const request = JSON.parse(fs.readFileSync(inScratch("request.json"), "utf8"));
    const hasPassed = step === "1" || (await run(request));
    fs.writeFileSync(inScratch(`step-${step}.status`), hasPassed ? "0\n" : "1\n");
  }
};
