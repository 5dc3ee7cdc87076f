/** A monotonic clock that all threads share. */
export function nowNanoseconds(): number {
  if (typeof process === "undefined") return (performance.timeOrigin + performance.now()) * 1e6;
  const time = process.hrtime();
  return time[0] * 1e9 + time[1];
}
