import { messageOf } from '../base/errors.js';
import { log } from '../base/system/log.js';
import { MINUTE } from '../base/time.js';
import type { Config } from '../config/load.js';
import { peekAtManifest } from '../sources/download.js';
import { readState } from '../state/state.js';
import { hasNews } from '../sync/follow.js';
import type { Task } from './task.js';

/** Each wait is drawn anew, so that gateways which start together do not stay together. With the pass, under 5 minutes. */
const SHORTEST_WAIT = 3 * MINUTE;
const LONGEST_WAIT = 4.5 * MINUTE;
/** After this many failed looks in a row, a pass finds the cause and alerts it. */
const FAILURES_BEFORE_PASS = 3;

/** Starts a pass soon after a signed hub has changed anything, until `signal` aborts. An operator's schedule rules it out. */
export function watchMirror(config: Config, pass: Pick<Task, 'start' | 'idle'>, signal: AbortSignal): void {
  const { from, fromKeyFiles, hasOwnSchedule } = config;
  if (!(from instanceof URL) || fromKeyFiles.length === 0 || hasOwnSchedule) return;
  const sources = config.sources.filter(({ addresses }) => !addresses).map(({ name }) => name);
  let failures = 0;
  let timer: NodeJS.Timeout;

  const isPassDue = async (): Promise<boolean> => {
    try {
      await pass.idle();
      const manifest = await peekAtManifest(from, config, signal);
      const isNew = hasNews(readState(config), sources, manifest);
      failures = 0;
      return isNew;
    } catch (error) {
      if (!signal.aborted) log('info', `The look at the mirror failed: ${messageOf(error)}`);
      return ++failures === FAILURES_BEFORE_PASS;
    }
  };
  const wait = (): void => {
    timer = setTimeout(look, SHORTEST_WAIT + Math.random() * (LONGEST_WAIT - SHORTEST_WAIT));
  };
  const look = async (): Promise<void> => {
    const isDue = await isPassDue();
    if (signal.aborted) return;
    if (isDue) pass.start();
    wait();
  };
  signal.addEventListener('abort', () => clearTimeout(timer));
  wait();
}
