// Node.js runs this in each thread before the program, because start.c puts it in NODE_OPTIONS. It
// logs the thread's timers through the functions of binding.c. As a .js file it would be taken for
// an ES module wherever a package.json above it says so.
//
// Node keeps its timers in linked lists, one for each delay (lib/internal/timers.js). Whatever arms
// a timer ends in the lists' `append`, and whatever cancels or fires one in their `remove`. So we
// wrap those two, and see Node's own timers and refresh() too, with no change to any timer.
'use strict';

const fs = require('fs');
const timers = require('timers');
const workerThreads = require('worker_threads');

// The variables of Node's `timers` module. Only the inspector can reach them.
function internalsOfTimers() {
  const session = new (require('inspector').Session)();
  // A session with our own thread answers before `post` returns.
  function ask(method, parameters) {
    let failure, answer;
    session.post(`Runtime.${method}`, parameters, (...reply) => { [failure, answer] = reply; });
    if (failure) throw failure;
    return answer;
  }
  const propertiesOf = ({ objectId }) => ask('getProperties', { objectId, ownProperties: true });

  session.connect();
  try {
    const scopes = propertiesOf(ask('evaluate', { expression: 'clearTimeout' }).result)
      .internalProperties.find(({ name }) => name === '[[Scopes]]').value;
    ask('callFunctionOn', {
      objectId: propertiesOf(scopes).result[0].value.objectId,
      functionDeclaration: 'function () { globalThis.aetimersScope = this.object; }',
    });
    return globalThis.aetimersScope;
  } finally {
    delete globalThis.aetimersScope;
    session.disconnect();
  }
}

// Has the lists report to `listener`, and returns the function that undoes this.
function watch(lists, listener) {
  const { append, remove } = lists;
  let firing = null;
  // The cluster module keeps connections in such lists too.
  const isTimer = (item) => item._idleTimeout !== undefined;

  lists.append = (list, item) => {
    append(list, item);
    if (!isTimer(item)) return;
    const deadline = item._idleStart + list.msecs;
    if (item === firing && item._repeat) listener.repeat(item, deadline);
    else listener.arm(item, deadline);
    if (item === firing) firing = null;
  };
  lists.remove = (item) => {
    const wasArmed = isTimer(item) && item._idleNext && item._idleNext !== item;
    remove(item);
    if (!wasArmed) return;
    if (item._destroyed || !item._onTimeout) {
      listener.cancel(item);
    } else {
      firing = item;
      listener.expire(item);
    }
  };
  return () => Object.assign(lists, { append, remove });
}

// Throws unless this Node.js keeps its timers as `watch` assumes. Returns the time of Node's clock.
function prove(internals) {
  const delay = 2 ** 31 - 1;
  const seen = [];
  let now;
  const unwatch = watch(internals.L, {
    arm(timer, deadline) { seen.push('arm'); now = deadline - delay; },
    cancel() { seen.push('cancel'); },
    expire() { seen.push('expire'); },
  });
  timers.clearTimeout(timers.setTimeout(() => {}, delay).refresh());
  unwatch();
  // A firing cannot be tried out before the program starts, so we read the code that does it.
  const firingCode = String(internals.require('internal/timers').getTimerCallbacks);
  if (seen.join() !== 'arm,arm,cancel' || !Number.isInteger(now) ||
      !firingCode.includes('L.remove(timer)')) {
    throw new Error('it keeps its timers in an unknown way');
  }
  return now;
}

function recordTimers(recorder) {
  const internals = internalsOfTimers();
  const nodeTime = prove(internals);
  // Node's clock is libuv's less a constant, and neither has moved since the proof.
  const origin = recorder.start() - nodeTime;

  const numbers = new WeakMap();
  let count = 0;
  function numberOf(timer) {
    if (!numbers.has(timer)) numbers.set(timer, ++count);
    return numbers.get(timer);
  }
  watch(internals.L, {
    arm: (timer, deadline) => recorder.arm(numberOf(timer), origin + deadline),
    repeat: (timer, deadline) => recorder.repeat(numberOf(timer), origin + deadline),
    cancel: (timer) => recorder.cancel(numberOf(timer)),
    expire: (timer) => recorder.expire(numberOf(timer)),
  });
}

function addOption(env, option) {
  env.NODE_OPTIONS = env.NODE_OPTIONS === undefined ? option : `${option} ${env.NODE_OPTIONS}`;
}

function removeOption(env, option) {
  if (env.NODE_OPTIONS === option) delete env.NODE_OPTIONS;
  else if (env.NODE_OPTIONS?.startsWith(`${option} `)) {
    env.NODE_OPTIONS = env.NODE_OPTIONS.slice(option.length + 1);
  }
}

// A worker inherits our option, unless it is given an `env` or an `execArgv`. Then Node reads
// NODE_OPTIONS again, from the worker's environment.
function recordWorkers(recorder) {
  const option = recorder.option;
  workerThreads.Worker = new Proxy(workerThreads.Worker, {
    construct(Worker, [file, options = {}], subclass) {
      if (options === null) return Reflect.construct(Worker, [file, options], subclass);
      const hasOwnEnv = typeof options.env === 'object' && options.env !== null;
      const start = (env) => Reflect.construct(
        Worker, [file, env ? { __proto__: options, env } : options], subclass);
      if (!fs.existsSync(__filename)) {
        // The worker would die of the option. With an `env` of its own it does not inherit that.
        recorder.warn('a worker thread was not recorded: it cannot read the recorder, as happens ' +
          'after process.setuid()');
        return start({ ...(hasOwnEnv ? options.env : process.env) });
      }
      const env = hasOwnEnv && options.env !== process.env ? { ...options.env } : process.env;
      addOption(env, option);
      try {
        return start(env === process.env ? null : env);
      } finally {
        removeOption(process.env, option);
      }
    },
  });
  workerThreads.Worker.prototype.constructor = workerThreads.Worker;
}

function findRecorder() {
  try {
    return process._linkedBinding('aetimers_recorder');
  } catch {
    return null; // This process has kept NODE_OPTIONS and dropped LD_PRELOAD.
  }
}

delete require.cache[__filename];
const recorder = findRecorder();
// The test runner passes its options on to its children, which so load this script twice.
if (recorder && !recorder.isInUse) {
  recorder.isInUse = true;
  process.execArgv = process.execArgv.filter((flag) => flag !== `--require=${__filename}`);
  removeOption(process.env, recorder.option);
  try {
    recordTimers(recorder);
    recordWorkers(recorder);
  } catch (error) {
    recorder.warn(`a thread of Node.js ${process.versions.node} was not recorded: ${error}`);
  }
}
