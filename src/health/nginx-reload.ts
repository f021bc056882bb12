import { type Condition, idOf } from '../alerts/alert.js';
import { readUnit } from '../base/system/units.js';
import type { Config } from '../config/load.js';
import type { Findings } from './raise.js';

const FAILURE: Condition = {
  kind: 'exporter',
  subject: 'nginx reload',
  severity: 'error',
  title: 'nginx: reload failed',
  lines: [
    'The files are current, but nginx may still use old lists.',
    'Correct what "sudo nginx -t" reports, then run: sudo systemctl start crawlgate-nginx.service',
  ],
};

/** Another unit reloads nginx when its files change, so only systemd knows whether that worked. */
export async function checkNginxReload({ targets }: Config): Promise<Required<Pick<Findings, 'failures' | 'cleared'>>> {
  const isUsed = targets.some(({ exporter }) => exporter.type.startsWith('nginx'));
  const state = isUsed ? (await readUnit('crawlgate-nginx.service')).ActiveState : 'inactive';
  // While a reload is under way, or systemctl cannot answer, what was known stands.
  return { failures: state === 'failed' ? [FAILURE] : [], cleared: state === 'inactive' ? [idOf(FAILURE)] : [] };
}
