import type { AgentSettings, SourceSettings } from '../../sources/schema.js';

/**
 * Most files but Google's are short, so one prefix is a large share of each. Where a copy was at hand, the limits let
 * one usual prefix come or go within the known networks, and hold the loss of half. Their creationTime moves only with
 * the list, or never, so its age is checked only where the addresses are rented and change often.
 */
export type Entries = Record<string, SourceSettings>;

// What an entry rests on. No operator's server was asked.
export const DOCUMENTED = "The operator's documentation, as others reported it in late 2026.";
export const COPIED = "A mirror's copy of the file, and open projects that cite the operator's page.";
export const IN_USE = 'Open projects use this method. Whether the operator promises it is not known.';
export const NO_METHOD = 'The operator documents no method.';

type Traits = Omit<AgentSettings, 'token'>;

export const OBEYS: Traits = { robots: 'obeys' };
export const IGNORES: Traits = { robots: 'ignores' };
export const AI: Traits = { ai: true };
export const PARTIAL: Traits = { proof: 'partial' };

/** Agents with the same traits. The tokens are parted by commas. */
export function agents(tokens: string, ...traits: Traits[]): AgentSettings[] {
  return tokens.split(/,\s+/).map((token) => Object.assign({ token }, ...traits));
}
