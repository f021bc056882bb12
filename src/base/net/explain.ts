import { codeOf, messageOf } from '../errors.js';
import { oneLine } from '../text.js';

/** An exchange that gave no usable reply. The message names the cause, and no more of any URL than its host. */
export class NetworkError extends Error {
  /** Whether trying again soon could help. */
  readonly retryable: boolean;

  constructor(message: string, retryable: boolean) {
    super(message);
    this.retryable = retryable;
  }
}

function proxyRefusal(proxy: URL, url: URL, status: number): NetworkError {
  const detail =
    status === 407 || status === 401 ? ': its user or password is missing or wrong' : ` to a request for ${url.host}`;
  return new NetworkError(`the proxy ${proxy.host} answered ${status}${detail}`, status >= 500);
}

/** Turns an error of Node's or undici's into one that an operator can act on. */
export function explain(thrown: unknown, url: URL, proxy: URL | undefined): NetworkError {
  if (thrown instanceof NetworkError) return thrown;
  const error = thrown instanceof AggregateError ? thrown.errors[0] : ((thrown as Error).cause ?? thrown);
  const code = codeOf(error) ?? '';
  const message = oneLine(messageOf(error));
  const peer = proxy ? `the proxy ${proxy.host}` : url.host;
  // undici gives the status of a proxy's refusal only in its message.
  const refusal = /^Proxy .*?\((\d{3})\)/.exec(message)?.[1];
  if (proxy && refusal) return proxyRefusal(proxy, url, Number(refusal));
  if (message === 'bad upgrade') return new NetworkError(`${url.host} sent no HTTP reply`, true);
  if (/^(ENOTFOUND|EAI_)/.test(code)) {
    return new NetworkError(`DNS lookup of ${proxy ? peer : url.hostname} failed (${code})`, code === 'EAI_AGAIN');
  }
  if (/CERT|UNABLE_TO_VERIFY|INVALID_CA/.test(code)) {
    const fix = /EXPIRED|NOT_YET/.test(code)
      ? "check this host's clock"
      : 'if a proxy inspects TLS, set caFile to its CA';
    return new NetworkError(`the certificate of ${url.host} is not trusted (${message}); ${fix}`, false);
  }
  if (/^(ERR_SSL|EPROTO)/.test(code)) return new NetworkError(`TLS with ${peer} failed (${code})`, false);
  if (code === 'ECONNREFUSED') return new NetworkError(`${peer} refused the connection (${code})`, true);
  if (/^E(NETUNREACH|HOSTUNREACH|TIMEDOUT|ADDRNOTAVAIL)/.test(code)) {
    return new NetworkError(`cannot connect to ${peer} (${code})`, true);
  }
  if (/ECONNRESET|EPIPE|PREMATURE_CLOSE|UND_ERR_SOCKET|LENGTH_MISMATCH/.test(code)) {
    return new NetworkError(`${peer} closed the connection before the reply was complete`, true);
  }
  if (/^(Z_|ERR__ERROR)/.test(code)) return new NetworkError(`the compressed reply is damaged (${message})`, true);
  if (error.name === 'HTTPParserError') return new NetworkError(`${peer} sent a malformed reply (${message})`, true);
  return new NetworkError(message, false);
}
