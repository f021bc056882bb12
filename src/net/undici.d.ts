// undici's index also loads fetch, WebSocket, caches and mocks, which doubles its start-up time.

declare module 'undici/lib/api/api-request.js' {
  import type { Dispatcher } from 'undici';
  export default function request(
    this: Dispatcher,
    options: Dispatcher.RequestOptions,
  ): Promise<Dispatcher.ResponseData>;
}

declare module 'undici/lib/dispatcher/client.js' {
  export { Client as default } from 'undici';
}
