import type * as api from './exporters/api.js';

export * from './exporters/api.js';
export type * from './exporters/exporter.js';
export type { Quota } from './exporters/quota.js';
export type { Rule, RuleBlock } from './exporters/rules.js';
export type { FilledSet } from './exporters/sets.js';
export type { SourceView } from './exporters/source-view.js';
export type { LiveReading, NamedSet, SetChange } from './kernel/sets.js';

/** What a plug-in's default export is handed if it is a function, so that it needs no import. */
export type PluginApi = typeof api;
