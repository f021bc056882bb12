import { VERDICTS } from '../../../verdict/verdict.js';
import type { ClientReport, Report } from './report.js';

const BATCH = 200;

/** The report as indented JSON, in pieces, so that a million clients are never in memory at once. */
export function* jsonPieces({ clients, ...rest }: Report): Generator<string> {
  yield `${JSON.stringify(rest, null, 2).slice(0, -'\n}'.length)},\n  "clients": [`;
  let batch: ClientReport[] = [];
  let separator = '';
  // Nested as deeply as in the report, they get the right indentation.
  const piece = (): string => separator + JSON.stringify([batch], null, 2).slice('[\n  ['.length, -'\n  ]\n]'.length);
  for (const client of clients.list(VERDICTS)) {
    if (batch.length === BATCH) {
      yield piece();
      [batch, separator] = [[], ','];
    }
    batch.push(client);
  }
  yield batch.length > 0 ? `${piece()}\n  ]\n}\n` : ']\n}\n';
}
