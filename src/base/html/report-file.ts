import { statSync } from 'node:fs';
import { UsageError } from '../errors.js';

/** `--html access.log*`, with the page's name forgotten, must not replace a log, a journal or a configuration. */
export function checkReportFile(path: string): void {
  if (path === '') throw new UsageError('--html is empty');
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && (!existing.isFile() || (existing.size > 0 && !/\.html?$/i.test(path)))) {
    throw new UsageError(`--html would replace ${path}, which is not a report; name a file such as report.html`);
  }
}
