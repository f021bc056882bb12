import type { VerifyResult } from './result.js';

export interface VerifierOptions {
  /** The path of the configuration file; by default /etc/crawlgate/config.yaml, if there is one. */
  config?: string | undefined;
  /** `false` uses the ranges alone. An `ADDRESS[:PORT]` names the DNS server; by default the system's is asked. */
  dns?: boolean | string | undefined;
  /** Told when the ranges could not be read or downloaded, or when the DNS resolver is down. */
  onError?: ((error: Error) => void) | undefined;
}

export interface VerifyRequest {
  /** The client's IP address. */
  address: string | null | undefined;
  /** The User-Agent header. */
  agent: string | null | undefined;
  /** The path or URL as it was requested. A request for /robots.txt is never fake. */
  path?: string | null | undefined;
}

export interface Verifier {
  /** The verdict on the request's claim, or undefined if it claims no crawler. It never rejects. */
  verify(request: VerifyRequest): Promise<VerifyResult | undefined>;
  /** Ends the DNS queries and downloads that are under way. */
  close(): void;
}
