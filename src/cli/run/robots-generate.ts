import { EXIT, type ExitCode } from '../../errors.js';
import { check } from '../../robots/check.js';
import { type GenerateOptions, generate } from '../../robots/generate.js';
import { parseToken } from '../../robots/policy.js';
import { describeWarnings } from '../../robots/report.js';
import { findAgent } from '../../sources/agents.js';
import type { GlobalFlags } from '../command.js';
import { print, printJson, remark } from '../output.js';

export function run(flags: GenerateOptions & GlobalFlags): ExitCode {
  const robots = generate(flags);
  const unknown = (flags.only ?? []).map(parseToken).filter((token) => !findAgent(token));
  const warnings = [
    ...unknown.map((token) => ({
      code: 'unknown-agent',
      line: null,
      message: `${token} is no crawler that crawlgate knows; check its spelling`,
    })),
    ...check(Buffer.from(robots), [], []).warnings,
  ];
  if (flags.json) printJson({ robots, warnings });
  else {
    print(robots.trimEnd());
    for (const line of describeWarnings(warnings)) remark(line);
  }
  return EXIT.ok;
}
