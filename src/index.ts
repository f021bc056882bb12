export * as z from 'zod';
export type * from './exporters/exporter.js';
export { defineExporter } from './exporters/exporter.js';
