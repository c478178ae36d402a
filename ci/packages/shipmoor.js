#!/usr/bin/env node
// Starts the binary from the package for this machine, and ends as it ended.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { optionalDependencies } = require("../package.json");

const INTERNAL_ERROR = 3;

function fail(message, fix) {
  console.error(`error: ${message}\nfix: ${fix}`);
  process.exit(INTERNAL_ERROR);
}

function findBinary() {
  const name = `shipmoor-${process.platform}-${process.arch}`;
  if (!(name in optionalDependencies)) {
    fail(
      `Shipmoor does not run on ${process.platform} ${process.arch}`,
      "use Linux on x86-64 or 64-bit Arm; a virtual machine or WSL 2 will do",
    );
  }
  try {
    return require.resolve(`${name}/bin/shipmoor`);
  } catch {
    return fail(`the package ${name} is not installed`, "install it too, and do not pass --omit=optional");
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });

for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
  process.on(signal, () => {
    // A terminal sends Ctrl-C to both processes, and a second one would mean "stop at once".
    if (signal !== "SIGINT" || !process.stdin.isTTY) child.kill(signal);
  });
}
child.on("error", (error) => fail(`cannot start Shipmoor: ${error.message}`, "install the package again"));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
