// Refuses fake crawlers in Express, or in any server that takes its kind of middleware:
//
//   app.use(refuseFakes(await openVerifier({ config: '/etc/crawlgate/config.yaml', onError: console.error })));
//
// Behind a proxy, set Express's "trust proxy" first. Otherwise every crawler has the proxy's address.

/** @param {import('crawlgate').Verifier} verifier */
export function refuseFakes(verifier) {
  return async (request, response, next) => {
    const address = request.ip ?? request.socket.remoteAddress;
    const path = request.originalUrl ?? request.url;
    // Later handlers can read it, for instance to lift a rate limit for `genuine`.
    request.crawler = await verifier.verify({ address, agent: request.headers['user-agent'], path });
    if (request.crawler?.verdict !== 'fake') return next();
    // A real crawler comes back after a 503, and keeps the page in its index meanwhile.
    response.writeHead(503, { 'Retry-After': '3600', 'Cache-Control': 'no-store' }).end();
  };
}
