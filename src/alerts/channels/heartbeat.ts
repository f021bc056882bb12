import { defineChannel } from '../channel.js';
import { call, endpointOptions } from './endpoint.js';

/** A dead man's switch: the monitor raises the alarm when the pings stop. */
export const heartbeat = defineChannel({
  options: endpointOptions('heartbeat'),
  async beat(endpoint, context): Promise<void> {
    // Healthchecks answers 200 even when it has recorded nothing.
    const refusal = /^OK \((not found|rate limited)\)/.exec(await call(endpoint, context));
    if (refusal) throw new Error(`its server did not record the ping: ${refusal[1]}`);
  },
});
