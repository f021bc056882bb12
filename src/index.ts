import type * as api from './exporters/api.js';
import type { Verifier, VerifierOptions } from './tools/verify/verifier-types.js';

export * from './exporters/api.js';
export type * from './exporters/exporter.js';
export type { Quota } from './exporters/quota.js';
export type { Rule, RuleBlock } from './exporters/rules.js';
export type { FilledSet } from './exporters/sets.js';
export type { SnapshotView, SourceView } from './exporters/source-view.js';
export type { LiveReading, NamedSet, SetChange } from './kernel/sets.js';
export type { VerifyResult } from './tools/verify/result.js';
export type * from './tools/verify/verifier-types.js';
export type { AgentGroup, VerdictModel } from './verdict/model.js';
export type { Reason, Verdict } from './verdict/verdict.js';

/** What a plug-in's default export is handed if it is a function, so that it needs no import. */
export type PluginApi = typeof api;

/** Opens a verifier for a service to keep. Rejects if the configuration or the state cannot be read. */
export async function openVerifier(options: VerifierOptions = {}): Promise<Verifier> {
  // Loaded here, so that a plug-in that imports this file does not load most of the program a second time.
  return (await import('./tools/verify/verifier.js')).openVerifier(options);
}
