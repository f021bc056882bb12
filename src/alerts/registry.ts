import type { Channel } from './channel.js';
import { command } from './channels/command.js';
import { email } from './channels/email.js';
import { heartbeat } from './channels/heartbeat.js';
import { slack } from './channels/slack.js';
import { webhook } from './channels/webhook.js';

/** The alert channels, by type. */
export const CHANNELS: ReadonlyMap<string, Channel> = new Map(
  Object.entries<Channel>({ webhook, slack, email, command, heartbeat }),
);
