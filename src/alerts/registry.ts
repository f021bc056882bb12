import type { Channel } from './channel.js';

/** The alert channels. Each is loaded only when the configuration names it. */
export const CHANNELS: ReadonlyMap<string, () => Promise<Channel>> = new Map<string, () => Promise<Channel>>([
  ['webhook', async () => (await import('./channels/webhook.js')).webhook],
  ['slack', async () => (await import('./channels/slack.js')).slack],
  ['email', async () => (await import('./channels/email.js')).email],
  ['command', async () => (await import('./channels/command.js')).command],
  ['heartbeat', async () => (await import('./channels/heartbeat.js')).heartbeat],
]);
