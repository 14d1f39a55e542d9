export type MaybePromise<Value> = Value | Promise<Value>;

/** A coroutine that yields pending reads. The same code runs synchronously in memory and asynchronously on DynamoDB. */
export type Task<Result> = Generator<Promise<unknown>, Result, unknown>;

/** `yield* awaitValue(value)` is a task's `await`. It suspends only if `value` is a promise. */
export function* awaitValue<Value>(value: MaybePromise<Value>): Task<Value> {
  return value instanceof Promise ? ((yield value) as Value) : value;
}

/** Runs a task whose reads are all synchronous. */
export function runSync<Result>(task: Task<Result>): Result {
  const step = task.next();
  if (!step.done) throw new Error('runSync received a task that yielded a promise: use runAsync');
  return step.value;
}

/** Runs a task, awaiting each promise that it yields. */
export async function runAsync<Result>(task: Task<Result>): Promise<Result> {
  let step = task.next();
  while (!step.done) step = task.next(await step.value);
  return step.value;
}
