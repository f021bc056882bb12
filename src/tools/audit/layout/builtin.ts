const COMBINED =
  '$remote_addr $_ident $_user [$_any_time] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"$_forwarded_and_more';
const ELB =
  '$time_iso8601 $elb $remote_addr:$remote_port $target $t1 $t2 $t3 $status $target_status $received $sent "$request" "$http_user_agent"$_more';
const ENVOY_START = '[$time_iso8601] "$request" $status $flags';
const ENVOY_END =
  '$received $sent $duration $service_time "$http_x_forwarded_for" "$http_user_agent" "$id" "$authority" "$target"';

/** The layouts that are recognised with no flag, as format strings. No line fits two with different results. */
export const TEXT_LAYOUTS: readonly [name: string, format: string][] = [
  ['combined', COMBINED],
  ['vhost_combined', `$_virtual_host ${COMBINED}`],
  ['list_combined', `$_address_list${COMBINED}`],
  ['alb', `$type ${ELB}`],
  ['elb', ELB],
  [
    'haproxy',
    '$remote_addr:$remote_port [$_any_time] $frontend $backend $timers $status $bytes $cookie $set_cookie $_end_state $connections $queues $_captures"$request"$_more',
  ],
  [
    'haproxy',
    '$remote_addr - - [$_any_time] "$request" $status $bytes "" "" $port $ms "$frontend" "$backend" "$server" $t1 $t2 $t3 $t4 $t5 $_end_state $c1 $c2 $c3 $c4 $c5 $q1 $q2 "$cookie" "$set_cookie"$_quoted_captures',
  ],
  ['envoy', `${ENVOY_START} ${ENVOY_END}`],
  [
    'istio',
    `${ENVOY_START} $details $ending "$failure" ${ENVOY_END} $cluster $source $listener $remote_addr $name $route`,
  ],
];

const STAMP = String.raw`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)`;

/** What a log collector puts before each line. */
export const PREFIXES: readonly [name: string, pattern: string][] = [
  ['Kubernetes', `${STAMP} std(?:out|err) F `],
  ['Kubernetes', String.raw`\[pod/[^\] \n]+\] `],
  ['syslog', String.raw`(?:<\d+>)?(?:[A-Z][a-z]{2} [ \d]\d [\d:.]+|${STAMP}) (?:[^ \n]+ )?[^ \n]+: `],
  ['syslog', String.raw`<\d+>1 (?:[^ \n]+ ){5}(?:-|(?:\[[^\]\n]*\])+) `],
  ['Docker', String.raw`[\w.-]+ +\| `],
  ['Docker', `${STAMP} `],
];
