import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../base/digest.js';
import { messageOf } from '../base/errors.js';
import { type Clock, minuteOf, type Time } from '../base/time.js';
import { type Feed, isAhead, NeedsSetting } from './feed.js';
import { type FetchOptions, fetchFile, originOf, type Served } from './fetch.js';
import { MANIFEST, type Manifest, parseManifest, SIGNATURE, verifyManifest } from './manifest.js';
import { OWN_ORIGIN, readMirrored, readOwn, readPublished, type SourceFile } from './read.js';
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

export interface FailedDownload extends Pick<Served, 'skew'> {
  source: Source;
  failure: Failure;
  /** The cause names a setting that would admit the file. */
  needsSetting?: boolean;
}

export type Download = GoodDownload | FailedDownload;

/** Time for a hub to finish writing its mirror. */
const REREAD_AFTER = 2000;

/** Fetches and validates every source at once. A source that fails is a result like any other. */
export async function downloadAll(config: DownloadOptions, clock: Clock, signal?: AbortSignal): Promise<Download[]> {
  const sources = config.sources.filter(({ addresses }) => !addresses);
  const downloads = await downloadPublished({ ...config, sources }, clock, signal);
  return config.sources.map((source) =>
    source.addresses
      ? { source, feed: readOwn(source.addresses), origin: OWN_ORIGIN }
      : (downloads[sources.indexOf(source)] as Download),
  );
}

function downloadPublished(config: DownloadOptions, clock: Clock, signal?: AbortSignal): Promise<Download[]> {
  const { sources, from, fromKeyFiles } = config;
  if (from === undefined || fromKeyFiles.length === 0 || sources.length === 0) {
    return Promise.all(
      sources.map((source) => {
        const places =
          from === undefined ? source.urls.map((url) => new URL(url)) : [inMirror(from, `${source.name}.json`)];
        const fetched = places.map(async (place) => ({
          ...(await fetchFile(place, config, signal)),
          origin: originOf(place),
        }));
        return Promise.all(fetched).then(
          (files) => validate(source, files, from !== undefined, clock()),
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

async function validate(
  source: Source,
  files: (Served & SourceFile)[],
  isMirrored: boolean,
  now: Time,
): Promise<Download> {
  const [first] = files;
  const skew = first?.skew;
  try {
    const feed = await (isMirrored && first ? readMirrored(source, first, now) : readPublished(source, files, now));
    const origin = files.map((file) => file.origin).join(' and ');
    return { source, origin, feed, skew, movedTo: files.find((file) => file.movedTo)?.movedTo };
  } catch (error) {
    const needsSetting = (error as Error).cause instanceof NeedsSetting;
    return { source, failure: { stage: 'invalid', cause: messageOf(error) }, skew, needsSetting };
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
      const download = await validate(source, [{ ...served, origin: originOf(inMirror(mirror, name)) }], true, clock());
      return 'feed' in download ? { ...download, manifest } : download;
    }),
  );
}
