import { unescape as percentDecode } from 'node:querystring';

export function isLoopbackName(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(host);
}

/** Ranges come over HTTPS, or over plain HTTP from this host alone. */
export function isSecure(url: URL): boolean {
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopbackName(url.hostname));
}

/** A URL fit to show: without its login and its query, either of which may be a secret. */
export function shown(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}

/** The header value for a URL's `user:password@`. */
export function basicAuthorization(url: URL): string {
  return `Basic ${Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString('base64')}`;
}
