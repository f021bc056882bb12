import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { check, ENGINES } from '../../../src/tools/robots/check.js';
import { jsonReport } from '../../../src/tools/robots/report.js';
import type { Site } from '../../../src/tools/robots/site.js';
import { parseUrl } from '../../../src/tools/robots/url.js';
import { tempDir } from '../../support/cleanup.js';
import { inProcess } from '../audit/in-process.js';

/** What `robots check --json` would print. `verdicts` has one `allowed:line` for each URL and agent. */
export function checked(source: string | Buffer | Site, urls = ['/'], agents = ENGINES) {
  const report = check(typeof source === 'string' ? Buffer.from(source) : source, agents, urls.map(parseUrl));
  const data = JSON.parse([...jsonReport(report)].join('\n'));
  return {
    ...data,
    allowed: data.results.map((result) => result.allowed),
    verdicts: data.results.map((result) => `${result.allowed}:${result.line}`),
    codes: data.warnings.map(({ code, line }) => (line ? `${code}:${line}` : code)),
  };
}

export function saved(content: string | Buffer, name = 'robots.txt') {
  const path = join(tempDir(), name);
  writeFileSync(path, content);
  return path;
}

export const robots = (args: string[], input: string | Buffer = '') =>
  inProcess.crawlgate(['robots', ...args], { input });
