import type * as z from 'zod';
import type { Network } from '../base/net/network.js';
import type { PathField } from '../base/system/path-field.js';
import type { Alert } from './alert.js';

/** How long one delivery may take. */
export const SEND_SECONDS = 10;

export interface SendContext {
  network: Network;
  signal?: AbortSignal | undefined;
}

/** A way to reach people. An error that it throws is logged, so it must hold no secret. */
export interface Channel<Options = unknown> {
  /** The schema of its entry in `alerts`. */
  options(path: PathField): z.ZodType<Options>;
  /** People read it, so alerts with one cause come as one. A program gets one for each subject. */
  forPeople?: boolean;
  send?(alert: Alert, options: Options, context: SendContext): Promise<void>;
  /** Called after each good pass. */
  beat?(options: Options, context: SendContext): Promise<void>;
}

export function defineChannel<Options>(channel: Channel<Options>): Channel<Options> {
  return channel;
}

/** One entry of `alerts`: a channel with its options. */
export interface ChannelEntry {
  channel: Channel;
  options: unknown;
  /** It also hears of every accepted change. */
  changes: boolean;
  /** The type, numbered from its second use. It stays with the channel, and names its outbox. */
  label: string;
  /** A digest of the options: enough to tell it from its neighbours, and too short to give a secret away. */
  identity: string;
}

/** The receiver will not have this message, though it may take others. */
export class RefusedAlert extends Error {}
