import { LRUCache } from 'lru-cache';
import { MINUTE } from './time.js';

/** Gives the value for a key, and makes it only if it was not asked for lately. */
export type Recent<T> = (key: string, make: () => T) => T;

/**
 * For what the daemon would otherwise work out again at every check. A value that no check asks for is soon freed.
 * `sizeOf` counts its prefixes, which bounds the memory of a command that reads years of snapshots.
 */
export function recent<T extends object>(sizeOf: (value: T) => number = () => 0): Recent<T> {
  const values = new LRUCache<string, T>({
    maxSize: 500_000,
    sizeCalculation: (value: T): number => 1 + sizeOf(value),
    ttl: 2 * MINUTE,
    ttlAutopurge: true,
  });
  return (key, make) => {
    const value = values.get(key) ?? make();
    values.set(key, value);
    return value;
  };
}
