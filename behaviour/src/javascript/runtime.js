// Runs inside the project under test: `called`, `wrap`, `made` and `watch` record the tests' calls,
// and `drive` makes ours. It is loaded with `new Function`, so that no transpiler rewrites it.
// @ts-check

/** @typedef {{ module: string, name: string, export: string }} Name */
/** @typedef {{ maker: Name, arguments: unknown[], steps: unknown[] }} Recipe */
/** @typedef {{ imports: Name[], setup: string[], call: string, watched: string[] }} Script */
/** @typedef {{ calls: { id: number, times: number, script: Script }[], milliseconds: number }} Batch */

// oxlint-disable-next-line no-unused-vars -- the loader calls it by name
function createRuntime() {
  const MOST_CALLS = 300;
  const MOST_TRIES = 3000;
  const MOST_STEPS = 16;
  const MILLISECONDS_A_CALL = 1000;
  // What the engine itself throws at an input that the code never expected.
  const CRASH =
    /^Cannot (read|set|destructure|convert|use 'in')|is not (a function|iterable|defined|a constructor)|^Invalid (array|count|string|time)|^Reduce of empty/;

  // Unlike `require` and `import`, this works in both kinds of module, and no test mocks it.
  const fs = process.getBuiltinModule("node:fs");
  const vm = process.getBuiltinModule("node:vm");
  const { tmpdir } = process.getBuiltinModule("node:os");
  const { format, types } = process.getBuiltinModule("node:util");
  const timers = process.getBuiltinModule("node:timers");
  const { performance } = process.getBuiltinModule("node:perf_hooks");
  const trace = fs.openSync(`${process.env.SHIPMOOR_TRACE ?? "/tmp/.shipmoor-trace"}/output`, "a");
  const { writeSync } = fs;
  /** @param {string} line */
  const log = (line) => writeSync(trace, `\t\t${line}\n`);

  /** @type {Map<unknown, Name>} */
  const classes = new Map();
  /** @type {WeakMap<object, Recipe>} */
  const recipes = new WeakMap();
  /** Inside one of its methods, what an object does to itself is no step of its user's. */
  const busy = new WeakSet();
  /** @type {Map<number, { lines: Set<string>, tries: number }>} */
  const recorded = new Map();

  /** @param {string} text */
  const source = (text) => ({ source: { text, import: null } });

  /**
   * Writes a value in the form of `value.rs`. Past its budget, the rest is opaque.
   * @param {any} root
   * @param {number} budget
   * @param {(value: any, encode: (value: any) => unknown) => unknown} other Writes what is not plain data.
   */
  function encode(root, budget, other) {
    /** @type {(value: any, depth: number) => unknown} */
    const visit = (value, depth) => {
      /** @param {any} part */
      const inner = (part) => visit(part, depth + 1);
      if (--budget < 0 || depth > 8 || typeof value === "symbol") return "opaque";
      if (value === null) return "null";
      if (typeof value === "boolean") return { bool: value };
      if (typeof value === "string") return { str: value.slice(0, 20000).toWellFormed() };
      if (typeof value === "bigint") return source(`${value}n`);
      if (Number.isSafeInteger(value)) return { int: value };
      if (Number.isFinite(value)) return { float: value };
      if (value === undefined || typeof value === "number" || types.isRegExp(value)) return source(String(value));
      if (types.isDate(value)) return source(`new Date(${JSON.stringify(value)})`);
      if (types.isUint8Array(value)) return { bytes: Buffer.from(value).toString("latin1", 0, 20000) };
      if (Array.isArray(value)) return value.length > budget ? "opaque" : { list: Array.from(value, inner) };
      if (types.isSet(value)) return { set: Array.from(value, inner) };
      if (types.isMap(value)) return { map: Array.from(value, (entry) => entry.map(inner)) };
      const prototype = Object.getPrototypeOf(value);
      // A test runner may have several realms, each with an `Object.prototype` of its own.
      const isLiteral = typeof value === "object" && !(prototype && Object.getPrototypeOf(prototype));
      if (!isLiteral) return other(value, inner);
      const fields = Object.entries(value).filter(([, field]) => field !== undefined);
      return { object: { name: "", fields: fields.map(([name, field]) => [name, inner(field)]) } };
    };
    return visit(root, 0);
  }

  /** An object as the calls that make it. @param {any} input */
  const encodeInput = (input) =>
    encode(input, 300, (value) => {
      const recipe = recipes.get(value);
      if (recipe) return { made: JSON.parse(JSON.stringify(recipe)) };
      // A short arrow function works anywhere, unless it uses its test's variables.
      const text = typeof value === "function" ? String(value) : "";
      return /^[^\n{]*=>[^\n{]{1,80}$/.test(text) && !text.includes("__") ? source(text) : "opaque";
    });

  /** An object as what a caller can see of it. @param {any} result */
  const encodeResult = (result) =>
    encode(result, 2000, (value, inner) => {
      if (typeof value === "function" || typeof value.then === "function") return "opaque";
      if (typeof value.next === "function" && value[Symbol.iterator]) return "opaque";
      const fields = [];
      for (const [name, read] of views(value)) attempt(() => fields.push([name, inner(read())]));
      return { object: { name: value.constructor?.name || "Object", fields } };
    });

  /**
   * How to read each public field and getter of an object, then its text and its items.
   * @param {any} value
   * @returns {[string, () => unknown][]}
   */
  function views(value) {
    const members = Object.entries(Object.getOwnPropertyDescriptors(Object.getPrototypeOf(value)));
    const getters = members.filter(([, member]) => member.get).map(([name]) => name);
    const names = new Set([...Object.keys(value), ...getters, ...(types.isNativeError(value) ? ["message"] : [])]);
    /** @type {[string, () => unknown][]} */
    const readers = [...names]
      .filter((name) => !name.startsWith("_") && name !== "stack")
      .map((name) => [name, () => value[name]]);
    if (members.some(([name]) => name === "toString")) readers.push(["toString()", () => value.toString()]);
    if (value[Symbol.iterator]) readers.push(["Array.from()", () => firstItems(value)]);
    return readers;
  }

  /** @param {Iterable<unknown>} iterable */
  function firstItems(iterable) {
    const items = [];
    for (const item of iterable) {
      if (items.push(item) >= 200) break;
    }
    return items;
  }

  /** @param {ArrayLike<unknown>} args */
  const encodeArguments = (args) => Array.from(args, (value) => ({ value: encodeInput(value) }));

  /** For what the project's code can make fail. @param {() => void} action */
  function attempt(action) {
    try {
      action();
    } catch {
      // What it was to give is left out.
    }
  }

  /** @type {(id: number | undefined, args: ArrayLike<unknown>, receiver?: object) => void} */
  function called(id, args, receiver) {
    if (id === undefined) return;
    const state = recorded.get(id) ?? { lines: new Set(), tries: 0 };
    recorded.set(id, state);
    if (state.lines.size >= MOST_CALLS || ++state.tries > MOST_TRIES) return;
    attempt(() => {
      const call = { receiver: receiver && encodeInput(receiver), arguments: encodeArguments(args) };
      const line = JSON.stringify([id, call]);
      if (line.length > 6000 || state.lines.has(line)) return;
      state.lines.add(line);
      log(line);
    });
  }

  /** For a function with no `arguments`, or no body in sight. @type {(id: number, original: Function) => Function} */
  function wrap(id, original) {
    if (typeof original !== "function") return original;
    return new Proxy(original, {
      apply(target, self, args) {
        called(id, args);
        return Reflect.apply(target, self, args);
      },
    });
  }

  /** Called as a constructor ends. @type {(object: any, args: ArrayLike<unknown>) => void} */
  function made(object, args) {
    const maker = classes.get(object?.constructor);
    if (maker) attempt(() => recipes.set(object, { maker, arguments: encodeArguments(args), steps: [] }));
  }

  /**
   * Called at the end of a module for each class that it exports.
   * @param {any} type
   * @param {Name} name
   * @param {Record<string, number>} ids The number of each method that we want.
   * @param {boolean} hasConstructor
   */
  function watch(type, name, ids, hasConstructor) {
    classes.set(type, name);
    for (const [method, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(type.prototype ?? {}))) {
      const slot = descriptor.get ? "get" : "value";
      const original = descriptor[slot];
      if (method === "constructor" || typeof original !== "function" || !descriptor.configurable) continue;
      const isStep = slot === "value" && !method.startsWith("_") && !types.isAsyncFunction(original);
      descriptor[slot] = new Proxy(original, {
        apply(target, self, args) {
          if (!hasConstructor && self?.constructor === type && !recipes.has(self)) made(self, []);
          const recipe = recipes.get(self);
          if (recipe && Object.hasOwn(ids, method)) called(ids[method], args, self);
          if (!recipe || busy.has(self)) return Reflect.apply(target, self, args);
          let step;
          if (isStep && recipe.steps.length < MOST_STEPS) attempt(() => (step = { method, arguments: encodeArguments(args) }));
          busy.add(self);
          try {
            const result = Reflect.apply(target, self, args);
            // Not before, since a step that throws would end each call that follows it.
            if (step && !JSON.stringify(step).includes('"opaque"')) recipe.steps.push(step);
            return result;
          } finally {
            busy.delete(self);
          }
        },
      });
      Object.defineProperty(type.prototype, method, descriptor);
    }
  }

  const limiter = vm.createContext({ action: () => {} });
  const runAction = new vm.Script("action()");

  /** Only `vm` can stop a loop that never yields. @template T @param {() => T} action @returns {T} */
  function withinTime(action) {
    limiter.action = action;
    return runAction.runInContext(limiter, { timeout: MILLISECONDS_A_CALL });
  }

  /** @param {PromiseLike<unknown>} promise */
  function settled(promise) {
    return new Promise((resolve, reject) => {
      const late = Object.assign(new Error(), { code: "ERR_SCRIPT_EXECUTION_TIMEOUT" });
      const timer = timers.setTimeout(reject, MILLISECONDS_A_CALL, late);
      Promise.resolve(promise)
        .then(resolve, reject)
        .finally(() => timers.clearTimeout(timer));
    });
  }

  /** @param {any} result */
  function describeResult(result) {
    if (typeof result?.next !== "function" || !result[Symbol.iterator]) return encodeResult(result);
    return { yielded: firstItems(result).map(encodeResult) };
  }

  /** @param {any} error */
  function describeError(error) {
    const message = String(error?.message ?? error).slice(0, 300).toWellFormed();
    // These tell of the machine, and not of the code.
    const isUnknown = error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" || error?.syscall || /call stack/.test(message);
    if (isUnknown) return "unknown";
    const kind = error?.constructor?.name || "Error";
    // These mostly come from a built-in function, such as `JSON.parse`.
    const cause = ["SyntaxError", "URIError"].includes(kind) ? "other" : "refusal";
    return { raised: { kind, message, cause: CRASH.test(message) ? "crash" : cause } };
  }

  let printed = "";

  /**
   * Gives the call's outcome, or a promise of it if the result is a promise. Throws if its inputs cannot be made.
   * @type {(script: Script, scope: Record<string, unknown>) => object | Promise<object>}
   */
  function call(script, scope) {
    const body = `${script.setup.join("\n")}\nreturn [() => ${script.call}, [${script.watched}]];`;
    const [action, watched] = new Function(...Object.keys(scope), body)(...Object.values(scope));
    /** @type {(end: unknown, awaited: boolean) => object} */
    const outcome = (end, awaited) => ({
      end,
      awaited,
      printed: printed.slice(0, 20000).toWellFormed(),
      inputs: watched.map(encodeResult),
    });
    printed = "";
    try {
      const result = action();
      if (typeof result?.then !== "function") return outcome({ returned: describeResult(result) }, false);
      return settled(result)
        .then((value) => ({ returned: describeResult(value) }))
        .catch(describeError)
        .then((end) => outcome(end, true));
    } catch (error) {
      return outcome(describeError(error), false);
    }
  }

  /** @type {(script: Script, modules: Record<string, any>) => Record<string, unknown> | undefined} */
  function scopeOf(script, modules) {
    const entries = script.imports.map((wanted) => {
      const module = modules[wanted.module];
      // An import of CommonJS has all that it exports under `default`.
      const fallback = wanted.export === "default" ? module : module?.default?.[wanted.export];
      return [wanted.name, module?.[wanted.export] ?? fallback];
    });
    return entries.every(([, value]) => value) ? Object.fromEntries(entries) : undefined;
  }

  /** @type {(batch: Batch, modules: Record<string, any>, emit: (id: number, outcome: object) => void) => Promise<void>} */
  async function driveFunction({ calls, milliseconds }, modules, emit) {
    const loaded = calls.filter(({ script }) => scopeOf(script, modules));
    if (loaded.length > 0) emit(loaded[0].id, {});
    const queue = loaded.flatMap((order) => Array(order.times).fill(order)).reverse();
    /** Ends early at a call that has to be awaited. */
    const callForAWhile = () => {
      const pause = performance.now() + MILLISECONDS_A_CALL / 10;
      while (queue.length > 0 && performance.now() < pause) {
        const { id, script } = queue.pop();
        let outcome;
        attempt(() => (outcome = call(script, scopeOf(script, modules))));
        if (types.isPromise(outcome)) return outcome.then((late) => emit(id, late));
        if (outcome) emit(id, outcome);
      }
    };
    const deadline = performance.now() + milliseconds;
    while (queue.length > 0 && performance.now() < deadline) {
      try {
        // A time limit takes a thread, which costs far more than most calls do.
        await withinTime(callForAWhile);
      } catch {
        // One call did not end, and nothing is known of it.
      }
    }
  }

  /** @type {(loaders: Record<string, () => unknown>, batches: Batch[]) => Promise<void>} */
  async function drive(loaders, batches) {
    const root = process.cwd();
    /** @type {(id: number, outcome: object) => void} */
    const emit = (id, outcome) => {
      log(JSON.stringify([id, outcome]).replaceAll(`${root}/`, ""));
    };
    /** @type {Record<string, unknown>} */
    const modules = {};
    for (const [path, load] of Object.entries(loaders)) {
      modules[path] = await Promise.resolve()
        .then(load)
        .catch(() => undefined);
    }
    // The two trees differ, so what a call finds in its folder must not be the tree.
    attempt(() => process.chdir(fs.mkdtempSync(`${tmpdir()}/calls-`)));
    const saved = { log: console.log, info: console.info, warn: console.warn, error: console.error };
    const { exit } = process;
    console.log = console.info = (...parts) => (printed += `${format(...parts)}\n`);
    console.warn = console.error = () => {};
    process.exit = (status) => {
      throw new Error(`process.exit(${status})`);
    };
    for (const batch of batches) await driveFunction(batch, modules, emit);
    Object.assign(console, saved);
    process.exit = exit;
    attempt(() => process.chdir(root));
  }

  return { called, wrap, made, watch, drive };
}
