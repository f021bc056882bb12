import { defineChannel } from '../channel.js';
import { call, endpointOptions } from './endpoint.js';

export const webhook = defineChannel({
  options: endpointOptions('webhook'),
  async send(alert, endpoint, context): Promise<void> {
    await call(endpoint, context, alert);
  },
});
