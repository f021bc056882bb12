/** Fails if the work has not settled in time. Left waiting on a promise that never settles, Node would just exit. */
export function inTime<T>(work: T | Promise<T>, seconds: number, what: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`${what} took over ${seconds} seconds`)), seconds * 1000);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
