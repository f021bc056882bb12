export const SHOWN_UNPARSED = 5;

/** How the reading of a log, or of a chunk of one, went. */
export class Reading {
  lines = 0;
  /** Lines that mention a crawler and could not be read. */
  unparsed = 0;
  /** Lines with a claim, within the time asked for or not. */
  claims = 0;
  /** Claims that lack a field. */
  withoutTime = 0;
  withoutStatus = 0;
  withoutPath = 0;
  /** Of the sampled lines: those read and not, those with an agent, and those with another field in its place. */
  readable = 0;
  unreadable = 0;
  withAgent = 0;
  misplaced = 0;
  /** Of those with an agent: Envoy's, if it has not written the peer into X-Forwarded-For. */
  withoutHeader = 0;
  /** The length of the longest sampled agent that HAProxy captured, and of the longest that looks cut off; or -1. */
  longestCapture = -1;
  longestCutOff = -1;
  /** Whether it has a W3C `#Fields` line. Only a chunk's is asked for. */
  hasFields = false;
  /** The names of the layouts that read its lines. */
  layouts: string[] = [];
  /** The first unparsed lines. */
  examples: { line: number; text: string }[] = [];
  /** The first sampled line that no layout read, and the first that was read and had no agent. */
  misfit: string | undefined = undefined;
  agentless: string | undefined = undefined;
  /** Why it could not be read to its end. */
  error: string | undefined = undefined;
}

/** The numbers that add up over chunks. */
const COUNTS = ['lines', 'unparsed', 'claims', 'withoutTime', 'withoutStatus', 'withoutPath'] as const;
const SAMPLE_COUNTS = ['readable', 'unreadable', 'withAgent', 'misplaced', 'withoutHeader'] as const;

/** The reading of chunks that follow each other. */
export function joinReadings(readings: readonly Reading[]): Reading {
  const sum = new Reading();
  for (const next of readings) {
    for (const { line, text } of next.examples.slice(0, SHOWN_UNPARSED - sum.examples.length)) {
      sum.examples.push({ line: sum.lines + line, text });
    }
    for (const key of [...COUNTS, ...SAMPLE_COUNTS]) sum[key] += next[key];
    for (const name of next.layouts) if (!sum.layouts.includes(name)) sum.layouts.push(name);
    sum.longestCapture = Math.max(sum.longestCapture, next.longestCapture);
    sum.longestCutOff = Math.max(sum.longestCutOff, next.longestCutOff);
    sum.misfit ??= next.misfit;
    sum.agentless ??= next.agentless;
    sum.error ??= next.error;
  }
  return sum;
}
