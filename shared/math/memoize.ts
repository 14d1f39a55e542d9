/** Returns a function that calls `compute` once, on first use, and caches the result. */
export function memoize<Value>(compute: () => Value): () => Value {
  let cached: { value: Value } | undefined;
  return () => {
    cached ??= { value: compute() };
    return cached.value;
  };
}
