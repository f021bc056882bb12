import type { Command } from 'commander';
import { systemClock } from '../time.js';
import { addCommand, configFrom, onRun } from './command.js';
import { printResult } from './output.js';

export function doctorCommand(program: Command): void {
  const command = addCommand(program, 'doctor', 'check the set-up, from the downloads to the rules', [
    'sudo crawlgate doctor',
    'sudo crawlgate doctor --send-test',
  ]).option('--send-test', 'send a test through each alert channel');
  onRun<{ sendTest?: boolean }>(command, async (flags) => {
    const config = await configFrom(flags);
    const { describeFindings, diagnose, doctorExitCode } = await import('../doctor/doctor.js');
    const findings = await diagnose(config, systemClock, flags.sendTest === true);
    printResult(flags, { findings }, () => describeFindings(findings));
    return doctorExitCode(findings);
  });
}
