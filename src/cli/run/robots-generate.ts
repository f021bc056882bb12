import { EXIT, type ExitCode } from '../../base/errors.js';
import { AGENTS, findAgent } from '../../catalogue/agents.js';
import { check } from '../../tools/robots/check.js';
import { type GenerateOptions, generate } from '../../tools/robots/generate.js';
import type { Warning } from '../../tools/robots/lint.js';
import { parseToken } from '../../tools/robots/policy.js';
import { describeWarnings } from '../../tools/robots/report.js';
import type { GlobalFlags } from '../command.js';
import { print, printJson, remark } from '../output.js';

/** An `--agent`, and how many `--disallow` flags came before it. */
export interface AgentFlag {
  token: string;
  start: number;
}

type GenerateFlags = Omit<GenerateOptions, 'own'> & GlobalFlags & { agent?: AgentFlag[] };

export async function run(flags: GenerateFlags): Promise<ExitCode> {
  const known = flags.config ? (await (await import('../../config/load.js')).loadConfig(flags)).agents : AGENTS;
  const { agent: agents = [], disallow = [], only = [] } = flags;
  // As in the file itself, agents in a row share the rules that follow them.
  const own = agents.map(({ token, start }) => ({
    agent: token,
    disallow: disallow.slice(start, agents.find((next) => next.start > start)?.start),
  }));
  const robots = generate({ ...flags, disallow: disallow.slice(0, agents[0]?.start), own }, known);
  const restricted = [
    ...agents.map(({ token }) => parseToken(token)),
    ...known.filter(({ ai }) => ai && flags.blockAi).map(({ token }) => token),
  ];
  const warn = (code: string, tokens: readonly string[], text: string): Warning[] =>
    [...new Set(tokens)].map((token) => ({ code, line: null, message: `${token} ${text}` }));
  const unknown = [...only.map(parseToken), ...restricted].filter((token) => !findAgent(token, known));
  const ignoring = restricted.filter((token) => findAgent(token, known)?.robots === 'ignores');
  const warnings = [
    ...warn('unknown-agent', unknown, 'is no crawler that crawlgate knows; check its spelling'),
    ...warn('ignores-robots', ignoring, 'may ignore robots.txt; only the web server can keep it out'),
    ...check(Buffer.from(robots), [], []).warnings,
  ];
  if (flags.json) printJson({ robots, warnings });
  else {
    print(robots.trimEnd());
    for (const line of describeWarnings(warnings)) remark(line);
  }
  return EXIT.ok;
}
