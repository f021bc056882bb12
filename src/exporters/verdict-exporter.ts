import type { VerdictModel } from '../verdict/model.js';
import type { Exporter, Files, RenderContext } from './exporter.js';
import { checkQuota } from './quota.js';

interface VerdictExporter<Options> extends Pick<Exporter<Options>, 'type' | 'options'> {
  render(model: VerdictModel, options: Options, context: RenderContext): Files;
}

/** It renders the verdicts, whatever its lists are, and waits for no source: a server needs its files to start. */
export function defineVerdictExporter<Options>(exporter: VerdictExporter<Options>): Exporter<Options> {
  const render: Exporter<Options>['render'] = (_, options, context) =>
    exporter.render(context.verdicts(), options, context);
  return { ...exporter, everyList: true, partial: true, render };
}

/** Gives the pattern of all agents back, unless it is longer than a server can read. */
export function checkPattern(pattern: string, limit: number): string {
  const remedy = 'Give your own sources fewer agents.';
  checkQuota({ what: 'characters for the pattern of all agents', needed: pattern.length, limit, remedy });
  return pattern;
}
