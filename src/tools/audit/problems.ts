import { grouped, plural, quote } from '../../base/text.js';
import { shownLine } from './report/log-text.js';
import { CAPTURE_AGENT } from './report/messages.js';
import type { ScanRules } from './scan/claims.js';
import type { Log } from './scan/logs.js';
import type { Reading } from './scan/reading.js';

const GIVE_FORMAT = "give the server's own log_format or LogFormat string with --log-format";

/** How to make each server log the agent, by the start of its layout's name. */
const ADD_AGENT: Record<string, string> = {
  haproxy: `add "${CAPTURE_AGENT}" to the frontend`,
  traefik: 'set accessLog.fields.headers.names.User-Agent to "keep"',
  cloudflare: 'add ClientRequestUserAgent to the Logpush job',
  cloudfront: 'add the field cs(User-Agent)',
  w3c: 'add the field cs(User-Agent)',
};

/** Why these logs cannot be relied on, if any cannot. */
export function problemsOf(logs: readonly Log[], readings: readonly Reading[], rules: ScanRules): string[] {
  const anyAgent = readings.some(({ withAgent }) => withAgent > 0);
  return readings.flatMap((reading, index) => {
    const problem = reading.error ?? layoutProblem(reading, rules, anyAgent) ?? fieldProblem(reading, rules);
    return problem ? `${logs[index]?.name}: ${problem}` : [];
  });
}

/** A log whose agents are all "-" passes if another log shows real ones: it may hold only health checks. */
function layoutProblem(reading: Reading, { format }: ScanRules, anyAgent: boolean): string | undefined {
  const { claims, unparsed, withAgent, misplaced, readable, misfit, agentless = '', layouts } = reading;
  if (claims === 0 && misplaced > withAgent) {
    return `it has no User-Agent field in the usual place, as in ${shown(agentless)}; ${GIVE_FORMAT}`;
  }
  if (claims === 0 && withAgent === 0) {
    if (readable === 0 && misfit !== undefined) return diagnose(misfit, format);
    const remedy = ADD_AGENT[layouts[0]?.split(' ')[0] ?? ''];
    const lacksField = remedy !== undefined || layouts[0]?.startsWith('json');
    if (readable > 0 && (lacksField || !anyAgent || unparsed > 0 || misfit !== undefined)) {
      const cause = lacksField
        ? 'it has no User-Agent field that is known by name'
        : 'its User-Agent field is always empty';
      return `${cause}, so no claim can be seen, as in ${shown(agentless)}; ${remedy ?? GIVE_FORMAT}`;
    }
  }
  // One damaged line is no failure.
  if (unparsed <= Math.max(1, claims)) return undefined;
  const share = `${grouped(unparsed)} of the ${grouped(unparsed + claims)} lines that name a crawler could not be read`;
  return `${share}, such as ${shown(reading.examples[0]?.text ?? '')}; ${format ? 'check --log-format' : GIVE_FORMAT}`;
}

/** A flag that needs a field which the log lacks. */
function fieldProblem(
  { withoutTime, withoutPath, claims }: Reading,
  { since, until, robots }: ScanRules,
): string | undefined {
  if (withoutTime > 0 && (since > -Infinity || until < Infinity)) {
    return `--since and --until left out ${plural(withoutTime, 'claim')} with no readable time`;
  }
  return robots && withoutPath > claims / 2 ? 'it logs no path, so --robots cannot check it' : undefined;
}

function diagnose(line: string, format: string | undefined): string {
  if (line.replace(/^\0+/, '').includes('\0')) return 'it is not UTF-8 text, nor gzip';
  if (/\r[^\r]/.test(line)) return 'its lines end in carriage returns alone; save it with line feeds';
  const example = `as in ${shown(line)}`;
  if (format !== undefined) return `its lines do not fit --log-format, ${example}`;
  if (/\[(?:\w*:)?(?:emerg|alert|crit|error|warn|notice)\]|"logger": ?"http\.log\.error/.test(line))
    return `it is an error log, ${example}`;
  if (/\] ".*" \d{3} [\d-]+(?: "[^"]*")?\s*$/.test(line) && !/"[\w-]+\/\d[^"]*"\s*$/.test(line)) {
    return `it has no User-Agent field, ${example}; have the server log the combined format`;
  }
  if (/^\d{4}-\d\d-\d\d[ \t]\d\d:\d\d:\d\d[^"]*[ \t](?:GET|POST|HEAD)[ \t]/.test(line)) {
    return `it looks like a W3C log, but no #Fields line before it names its fields, ${example}`;
  }
  if (/^\s*[[{]\s*$/.test(line) || /^\s*\[\s*\{/.test(line))
    return "its JSON is not one request a line; read it with: jq -c '.[]' FILE | crawlgate audit";
  if (/^\s*\{/.test(line)) return `no key of its JSON is known to hold the client, ${example}; ${GIVE_FORMAT}`;
  return `its format is unknown, ${example}; ${GIVE_FORMAT}`;
}

function shown(line: string): string {
  return quote(shownLine(line), 160);
}
