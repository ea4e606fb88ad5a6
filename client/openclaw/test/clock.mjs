// Runs this process's clock CLOCK_AHEAD_MS ahead.

const realNow = Date.now;
const ahead = Number(process.env.CLOCK_AHEAD_MS);
Date.now = () => realNow() + ahead;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [Date.now()], newTarget),
});
