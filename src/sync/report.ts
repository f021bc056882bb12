import { plural, shortDigest, table } from '../base/text.js';
import type { ExporterResult, Outcome } from './outcome.js';
import type { SourceResult } from './survey.js';

/** An outcome for people: a line for each source and exporter, and in a dry run every prefix, file and set. */
export function describeOutcome({ dryRun, sources, exporters, warnings }: Outcome): string[] {
  const blocks = [
    ...Object.entries(sources).map(([name, source]) => sourceBlock(name, source, dryRun)),
    ...exporters.map((exporter) => exporterBlock(exporter, dryRun)),
  ];
  const heads = table(blocks.map(({ head }) => head));
  const body = blocks.flatMap(({ details }, index) => [heads[index] ?? '', ...details.map((line) => `    ${line}`)]);
  if (!dryRun) return body;
  // A real pass has logged these as alerts.
  const notes = warnings.map((text) => `Warning: ${text}`);
  return ['Dry run: nothing is written, and no alert is sent.', ...notes, '', ...body];
}

interface Block {
  head: string[];
  details: string[];
}

function diff({ added, removed }: { added: readonly string[]; removed: readonly string[] }): string[] {
  return [...removed.map((cidr) => `- ${cidr}`), ...added.map((cidr) => `+ ${cidr}`)];
}

function sourceBlock(name: string, source: SourceResult, dryRun: boolean): Block {
  const { status, digest, added, removed, reasons } = source;
  const counts = `+${added.length} -${removed.length} prefixes`;
  const summary = {
    new: `${plural(added.length, 'prefix', 'prefixes')}; no snapshot to compare with`,
    // A change that has a reason was admitted on someone's word.
    changed: dryRun ? `${counts}; ${reasons.length > 0 ? 'it skips the guard' : 'the guard passes it'}` : counts,
    held: `${counts}; not applied`,
    unchanged: '',
    failed: 'nothing changes',
  }[status];
  return {
    head: [name, status, digest ? `${shortDigest(digest)}  ${summary}` : summary],
    details: dryRun ? [...reasons, ...diff(source)] : reasons,
  };
}

function exporterBlock({ label, status, reasons, apply, files, sets }: ExporterResult, dryRun: boolean): Block {
  const folder = files[0]?.path.replace(/\/[^/]*$/, '');
  const place = apply
    ? `live sets${folder ? `, and files in ${folder}` : ''}`
    : `files only${folder ? `, in ${folder}` : ''}`;
  const steps = [
    ...files.filter(({ action }) => action !== 'keep').map(({ path, action }) => `${action} ${path}`),
    ...sets
      .filter(({ action }) => action !== 'keep')
      .flatMap((set) => [
        `${set.action} set ${set.name}: ${plural(set.entries ?? 0, 'entry', 'entries')}`,
        ...(set.action === 'update' ? diff(set).map((line) => `  ${line}`) : []),
      ]),
  ];
  const causes = status === 'unread' ? reasons.map((reason) => `could not be read: ${reason}`) : reasons;
  return {
    head: [label, dryRun && status === 'changed' ? 'would change' : status, place],
    details: dryRun ? [...causes, ...steps] : causes,
  };
}

/** An outcome in one line, for the daemon's log. */
export function summarize({ sources, exporters }: Outcome): string {
  const results = [...Object.entries(sources), ...exporters.map((exporter) => [exporter.label, exporter] as const)];
  const news = results
    .filter(([, { status }]) => status !== 'unchanged')
    .map(([name, { status }]) => `${name} ${status}`);
  return `Pass done: ${news.join(', ') || 'nothing changed'}.`;
}
