import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../base/digest.js';
import { messageOf } from '../base/errors.js';
import type { Clock, Time } from '../base/time.js';
import { checkDate, type Feed, NeedsSetting } from './feed.js';
import { type FetchOptions, fetchFile, type Served } from './fetch.js';
import { MANIFEST, type Manifest, parseManifest, SIGNATURE, verifyManifest } from './manifest.js';
import { OWN_ORIGIN, readMirrored, readOwn, readPublished } from './read.js';
import type { Source } from './source.js';

export interface DownloadOptions extends FetchOptions {
  sources: readonly Source[];
  /** A mirror's URL, or a folder. */
  from: URL | string | undefined;
  fromKeyFiles: readonly string[];
}

export interface GoodDownload extends Omit<Served, 'body'> {
  source: Source;
  feed: Feed;
  /** The signed manifest that names this file. */
  manifest?: Manifest;
}

export interface FailedDownload extends Pick<Served, 'skew'> {
  source: Source;
  /** The stage `mirror` means that a signed mirror is refused as a whole. */
  failure: { stage: 'download' | 'invalid' | 'mirror'; cause: string };
  /** The cause names a setting that would admit the file. */
  needsSetting?: boolean;
}

export type Download = GoodDownload | FailedDownload;

/** Time for a hub to finish writing its mirror. */
const REREAD_AFTER = 2000;

/** Fetches and validates every source at once. A source that fails is a result like any other. */
export async function downloadAll(config: DownloadOptions, clock: Clock, signal?: AbortSignal): Promise<Download[]> {
  const signed = await downloadSigned(config, clock, signal);
  const downloads = await Promise.all(
    config.sources.map((source) => {
      if (source.addresses) return { source, feed: readOwn(source.addresses), origin: OWN_ORIGIN };
      return signed.find((each) => each.source === source) ?? downloadOne(source, config, clock, signal);
    }),
  );
  signal?.throwIfAborted();
  return downloads;
}

function downloadOne(source: Source, config: DownloadOptions, clock: Clock, signal?: AbortSignal): Promise<Download> {
  const { from } = config;
  const places = from === undefined ? source.urls.map((url) => new URL(url)) : [inMirror(from, `${source.name}.json`)];
  return Promise.all(places.map((place) => fetchFile(place, config, signal))).then(
    (files) => validate(source, files, from !== undefined, clock()),
    (error) => failed(source, 'download', error),
  );
}

/** Gives nothing unless `from` is a signed mirror. */
async function downloadSigned(config: DownloadOptions, clock: Clock, signal?: AbortSignal): Promise<Download[]> {
  const { from, fromKeyFiles } = config;
  const sources = config.sources.filter(({ addresses }) => !addresses);
  if (from === undefined || fromKeyFiles.length === 0 || sources.length === 0) return [];
  const read = (): Promise<Download[]> => readSignedMirror({ ...config, sources }, from, clock, signal);
  return read()
    .catch(() => sleep(REREAD_AFTER, undefined, { signal }).then(read))
    .catch((error) =>
      sources.map((source) => failed(source, error instanceof Unreachable ? 'download' : 'mirror', error)),
    );
}

function failed(source: Source, stage: FailedDownload['failure']['stage'], error: unknown): FailedDownload {
  return { source, failure: { stage, cause: messageOf(error) } };
}

async function validate(source: Source, files: Served[], isMirrored: boolean, now: Time): Promise<Download> {
  const [first] = files;
  const skew = first?.skew;
  try {
    const feed = await (isMirrored && first ? readMirrored(source, first, now) : readPublished(source, files, now));
    const origin = files.map((file) => file.origin).join(' and ');
    return { source, origin, feed, skew, movedTo: files.find((file) => file.movedTo)?.movedTo };
  } catch (error) {
    return { ...failed(source, 'invalid', error), skew, needsSetting: (error as Error).cause instanceof NeedsSetting };
  }
}

function inMirror(mirror: URL | string, name: string): URL | string {
  if (typeof mirror === 'string') return join(mirror, name);
  const place = new URL(mirror);
  place.pathname = `${mirror.pathname.replace(/\/$/, '')}/${name}`;
  return place;
}

/** A mirror's manifest alone, to learn whether a pass is worth running. Its signature is not checked. */
export async function peekAtManifest(mirror: URL, options: FetchOptions, signal: AbortSignal): Promise<Manifest> {
  const manifest = parseManifest((await fetchFile(inMirror(mirror, MANIFEST), options, signal)).body);
  if (!manifest) throw new Error(`${MANIFEST} is not a manifest`);
  return manifest;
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
  checkDate('its manifest, issued', manifest.issued, clock());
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
      const download = await validate(source, [served], true, clock());
      return 'feed' in download ? { ...download, manifest } : download;
    }),
  );
}
