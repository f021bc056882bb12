/** How requests leave this host. */
export interface Network {
  proxy?: { url?: string; username?: string; passwordFile?: string; noProxy?: string[] } | undefined;
  caFile?: string | undefined;
}
