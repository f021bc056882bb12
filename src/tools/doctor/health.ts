import type { Condition } from '../../alerts/alert.js';
import type { Time } from '../../base/time.js';
import type { Config } from '../../config/load.js';
import { isIll, readHealth } from '../../health/health.js';
import { examine, type Finding, ok, type Report } from './finding.js';

/** Whether one of doctor's own checks has just found the same fault. */
function isReported({ kind, subject, lines }: Condition, findings: readonly Finding[]): boolean {
  const has = (name: string, status: Finding['status']): boolean =>
    findings.some((finding) => finding.check === name && finding.status === status);
  if (kind === 'overdue') return has('daemon', 'problem') || has('state', 'note');
  if (kind === 'pass') return has('state', 'failed') || findings.some(({ message }) => message === lines[0]);
  if (kind === 'firewall') return has('boot', 'failed');
  if (kind === 'blocked')
    return findings.some(
      ({ check, status, message }) => check.endsWith(' rules') && status === 'problem' && message.includes(subject),
    );
  return ['failed', 'exporter', 'channel'].includes(kind) && has(subject, 'failed');
}

function toReport({ adminCommand }: Config, condition: Condition): Report {
  const [cause = '', ...rest] = condition.lines;
  const steps = rest.filter((line) => !line.endsWith(' doctor'));
  const isError = condition.severity === 'error';
  const clearsItself = isError && condition.kind !== 'blocked';
  return {
    status: !isIll(condition) ? 'note' : isError ? 'failed' : 'problem',
    message: `${condition.title}. ${cause}`,
    fix: clearsItself ? `If the cause is gone, a pass clears this: ${adminCommand} sync` : steps.join('\n') || cause,
  };
}

/** What `status` finds, except what these findings already say. */
export function checkHealth(config: Config, now: Time, findings: readonly Finding[]): Promise<Finding[]> {
  return examine('health', `${config.adminCommand} recover`, () => {
    const { conditions } = readHealth(config, now);
    if (conditions.length === 0) return ok('passes run, and nothing is failing or held');
    return conditions.filter((found) => !isReported(found, findings)).map((found) => toReport(config, found));
  });
}
