// A reporter for `node --test` that writes each result as a JSON line.

import { resolve } from "node:path";
import { inspect } from "node:util";

const line = (event, fields = {}) => `${JSON.stringify({ event, ...fields })}\n`;

function describe(error) {
  const cause = error?.cause ?? error;
  return (typeof cause?.stack === "string" ? cause.stack : inspect(cause)).toWellFormed();
}

// Node reports a whole file, under its own path, if it ran no test or failed outside one.
function isWholeFile({ nesting, name, file, line }) {
  return nesting === 0 && line === 1 && file?.endsWith(name.replace(/^\.\//, ""));
}

export default async function* record(events) {
  const open = [];
  const queued = new Set();
  const printed = new Map();
  let running;
  for await (const { type, data } of events) {
    const key = `${data?.file}:${data?.line}:${data?.name}`;
    if (type === "test:stdout" && data.file) {
      running = resolve(data.file);
    } else if (type === "test:stderr") {
      printed.set(data.file, `${printed.get(data.file) ?? ""}${data.message}`.slice(-8000));
    } else if (type === "test:enqueue" && !isWholeFile(data)) {
      queued.add(key);
    } else if (type === "test:start") {
      open.splice(data.nesting, open.length, data);
    } else if (type === "test:pass" || type === "test:fail") {
      queued.delete(key);
      const hasFailed = type === "test:fail";
      yield isWholeFile(data)
        ? fileResult(hasFailed, data, printed)
        : testResult(hasFailed, data, open.slice(0, data.nesting), running);
    }
  }
  if (queued.size === 0) yield line("end");
}

function fileResult(hasFailed, { file, details }, printed) {
  if (!hasFailed) return line("file", { file });
  const said = [...printed].find(([name]) => name && file.endsWith(name))?.[1];
  return line("broken", { file, output: said ?? describe(details?.error) });
}

function testResult(hasFailed, data, parents, running) {
  const { type, error, duration_ms } = data.details ?? {};
  if (type === "suite" && (!hasFailed || error?.failureType === "subtestsFailed")) return "";
  const chain = [...parents, data];
  const names = chain.map(({ name }) => name.toWellFormed());
  const skip = chain.map((test) => test.skip || test.todo || test.expectFailure).find(Boolean);
  let outcome = { status: "passed", output: "" };
  if (skip) {
    outcome = { status: "skipped", output: typeof skip === "string" ? skip.toWellFormed() : "" };
  } else if (hasFailed) {
    outcome = { status: "failed", output: describe(error) };
  }
  return line("test", {
    id: names.join(" > "),
    file: running ?? data.file ?? "",
    names,
    source: [data.file ?? "", data.line ?? 0],
    seconds: duration_ms / 1000,
    ...outcome,
  });
}
