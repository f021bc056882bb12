import type { AgentSettings } from '../sources/schema.js';
import { type Proof, proofOf, type Source } from '../sources/source.js';
import { CATALOGUE } from './catalogue.js';

export type RobotsHabit = NonNullable<AgentSettings['robots']>;

/** A product token, as it stands in a User-Agent header or a robots.txt group. Letter case does not matter. */
export interface Agent extends Omit<AgentSettings, 'proof'> {
  kind: NonNullable<AgentSettings['kind']>;
  operator: string;
  /** The sources that name it and have ranges or masks. */
  sources: readonly string[];
  proof: Proof;
}

/**
 * Patterns for text that has a token in it and claims nothing: a phone such as "Yeti Pro", a tool on a person's own
 * computer, and the previews of iMessage, LINE, Kakao and Naver, which borrow Meta's name.
 */
export const NOT_CLAIMS: readonly string[] = [
  '(?:Yeti|Daum) [a-z]',
  'Claude-User[\\d./]* \\(claude-',
  'facebookexternalhit/[\\d.]+(?: Facebot Twitterbot|;| \\(compatible)',
];

const STRONGEST_FIRST: readonly Proof[] = ['complete', 'partial', 'none'];

/** The agents of these sources. One that several name has the traits that the first gives it, and their best proof. */
export function agentsOf(sources: Iterable<Source>): Agent[] {
  const agents = new Map<string, Agent>();
  for (const source of sources) {
    const { name, operator, control } = source;
    const usual = proofOf(source);
    for (const entry of source.agents) {
      const own: AgentSettings = typeof entry === 'string' ? { token: entry } : entry;
      const key = own.token.toLowerCase();
      const known = agents.get(key);
      const proofs = [known?.proof, usual === 'none' ? usual : (own.proof ?? usual)];
      agents.set(key, {
        operator,
        kind: control === 'operator' ? 'crawler' : 'fetcher',
        ...own,
        ...known,
        sources: [...(known?.sources ?? []), ...(usual === 'none' ? [] : [name])],
        proof: STRONGEST_FIRST.find((proof) => proofs.includes(proof)) as Proof,
      });
    }
  }
  return [...agents.values()];
}

/** The built-in agents. A configuration may add to them, so a verdict uses `Config.agents`. */
export const AGENTS: readonly Agent[] = agentsOf(CATALOGUE.values());

export function findAgent(token: string, agents = AGENTS): Agent | undefined {
  return agents.find((agent) => agent.token.toLowerCase() === token.toLowerCase());
}
