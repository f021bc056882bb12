import { jsonText, printable } from '../base/text.js';

/** Results go to stdout, and always through here, so that no outside text can steer a terminal. */
export function print(lines: string | readonly string[]): void {
  const rows = [lines].flat();
  if (rows.length > 0) process.stdout.write(`${printable(rows.join('\n'))}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(printable(jsonText(value)));
}

/** A remark beside the result, on stderr. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** The data with `--json`, and otherwise its description. */
export function printResult<T>({ json }: { json?: boolean }, data: T, describe: (data: T) => readonly string[]): void {
  if (json) printJson(data);
  else print(describe(data));
}
