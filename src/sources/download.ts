import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../base/digest.js';
import { messageOf } from '../base/errors.js';
import { type Clock, minuteOf, type Time } from '../base/time.js';
import { type Feed, isAhead, validateFeed } from './feed.js';
import { type FetchOptions, fetchFile, originOf, type Served } from './fetch.js';
import { MANIFEST, type Manifest, SIGNATURE, verifyManifest } from './manifest.js';
import type { Source } from './source.js';

export interface DownloadOptions extends FetchOptions {
  sources: readonly Source[];
  /** A mirror's URL, or a folder. */
  from: URL | string | undefined;
  fromKeyFiles: readonly string[];
}

export interface Failure {
  /** `mirror`: a signed mirror is refused as a whole. */
  stage: 'download' | 'invalid' | 'mirror';
  cause: string;
}

export interface GoodDownload extends Omit<Served, 'body'> {
  source: Source;
  feed: Feed;
  origin: string;
  /** The signed manifest that names this file. */
  manifest?: Manifest;
}

export type Download = GoodDownload | { source: Source; failure: Failure; skew?: number | undefined };

/** Time for a hub to finish writing its mirror. */
const REREAD_AFTER = 2000;

/** Fetches and validates every source at once. A source that fails is a result like any other. */
export async function downloadAll(config: DownloadOptions, clock: Clock, signal?: AbortSignal): Promise<Download[]> {
  const { sources, from, fromKeyFiles } = config;
  if (from === undefined || fromKeyFiles.length === 0 || sources.length === 0) {
    return Promise.all(
      sources.map((source) => {
        const place = from === undefined ? new URL(source.urls[0] ?? '') : inMirror(from, `${source.name}.json`);
        return fetchFile(place, config, signal).then(
          (served) => validate(source, served, place, clock()),
          (error) => failed(source, 'download', error, signal),
        );
      }),
    );
  }
  const read = (): Promise<Download[]> => readSignedMirror(config, from, clock, signal);
  return read()
    .catch(() => sleep(REREAD_AFTER, undefined, { signal }).then(read))
    .catch((error) =>
      sources.map((source) => failed(source, error instanceof Unreachable ? 'download' : 'mirror', error, signal)),
    );
}

function failed(source: Source, stage: Failure['stage'], error: unknown, signal?: AbortSignal): Download {
  signal?.throwIfAborted();
  return { source, failure: { stage, cause: messageOf(error) } };
}

function validate(source: Source, { body, ...rest }: Served, place: URL | string, now: Time): Download {
  const origin = originOf(place);
  try {
    return { source, origin, feed: validateFeed(body, source, now), ...rest };
  } catch (error) {
    return {
      source,
      failure: { stage: 'invalid', cause: `${origin} is invalid: ${messageOf(error)}` },
      skew: rest.skew,
    };
  }
}

function inMirror(mirror: URL | string, name: string): URL | string {
  if (typeof mirror === 'string') return join(mirror, name);
  const place = new URL(mirror);
  place.pathname = `${mirror.pathname.replace(/\/$/, '')}/${name}`;
  return place;
}

/** The mirror gave no answer, which says nothing about what it holds. */
class Unreachable extends Error {}

/** Every file as the manifest names it, or an error: a mirror is never taken in part. */
async function readSignedMirror(
  config: DownloadOptions,
  mirror: URL | string,
  clock: Clock,
  signal?: AbortSignal,
): Promise<Download[]> {
  const get = (name: string, ifMissing: string): Promise<Served> =>
    fetchFile(inMirror(mirror, name), config, signal).catch((error) => {
      const cause = messageOf(error);
      throw /no such file$|HTTP 40[34]/.test(cause) ? new Error(`${ifMissing} (${cause})`) : new Unreachable(cause);
    });
  const unsigned = 'the mirror is unsigned, or its manifest was not copied';
  const [text, signature] = await Promise.all([get(MANIFEST, unsigned), get(SIGNATURE, unsigned)]);
  const manifest = verifyManifest(text.body, signature.body, config.fromKeyFiles);
  if (isAhead(manifest.issued, clock())) {
    throw new Error(
      `its manifest, issued ${minuteOf(manifest.issued)}, is in the future: this host's clock says ${minuteOf(clock())}`,
    );
  }
  return Promise.all(
    config.sources.map(async (source): Promise<Download> => {
      const name = `${source.name}.json`;
      const listed = Object.hasOwn(manifest.sources, source.name) && manifest.sources[source.name];
      if (!listed)
        return failed(source, 'download', `the hub's manifest has no ${name}; turn that source on at the hub`);
      const served = await get(name, 'the mirror is half copied');
      if (sha256(served.body) !== listed.file) {
        throw new Error(`${name} is not the file that the manifest names: the mirror was altered, or is half copied`);
      }
      const download = validate(source, served, inMirror(mirror, name), clock());
      return 'feed' in download ? { ...download, manifest } : download;
    }),
  );
}
