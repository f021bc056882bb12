import pTimeout from 'p-timeout';

/** Fails if the work has not settled in time. Left waiting on a promise that never settles, Node would just exit. */
export function inTime<T>(work: T | Promise<T>, seconds: number, what: string): Promise<T> {
  const message = `${what} took over ${seconds} seconds`;
  return pTimeout(Promise.resolve(work), { milliseconds: seconds * 1000, message });
}
