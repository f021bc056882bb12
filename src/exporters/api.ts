// What a plug-in may use. The built-in exporters are written with the same.
export * as z from 'zod';
export { jsonText } from '../base/text.js';
export { defineExporter, filesOf } from './exporter.js';
export { lines, NOTICE } from './lines.js';
export { checkQuota, chunk } from './quota.js';
export { numberedRules } from './rules.js';
export { allPrefixes, filledSets, namedSets } from './sets.js';
