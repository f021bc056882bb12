import type { Time } from '../base/time.js';
import type { Download } from '../sources/download.js';
import { digestLastRead, refuseReplay } from './follow.js';
import type { Survey } from './survey.js';

/**
 * Whether another pass has recorded something else while these were being downloaded. Nothing then says which of the
 * two is newer, so they must be downloaded again.
 */
export function isOvertaken({ state, now }: Survey, downloads: readonly Download[], began: Time): boolean {
  const { lastPass } = state.stateFile;
  if (!lastPass || lastPass <= began || lastPass > now) return false;
  return downloads
    .map((download) => refuseReplay(download, state, now))
    .some((read) => ('feed' in read ? read.feed.digest : undefined) !== digestLastRead(state, read.source.name));
}
