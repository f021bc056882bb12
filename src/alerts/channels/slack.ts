import { defineChannel } from '../channel.js';
import { call, endpointOptions } from './endpoint.js';

const ADVISED_LENGTH = 4000;

export const slack = defineChannel({
  options: endpointOptions('slack'),
  forPeople: true,
  async send({ host, text }, endpoint, context): Promise<void> {
    // Unescaped, a server's <!channel> would notify everyone, and its <url|label> would pose as our link.
    const escaped = `[${host}] ${text}`
      .slice(0, ADVISED_LENGTH)
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;');
    await call(endpoint, context, { text: escaped, mrkdwn: false, unfurl_links: false, unfurl_media: false });
  },
});
