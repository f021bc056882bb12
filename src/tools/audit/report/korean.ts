import { grouped } from '../../../base/text.js';
import { PROXY_AGENTS, PROXY_VISITORS } from '../tally/peers.js';
import { CAPTURE_AGENT, type Messages, TWO_ADDRESS_FORMAT } from './messages.js';

const REASONS: Messages['reasons'] = {
  listed: '공개 IP 대역에 포함됨',
  confirmed: '역방향·정방향 DNS 조회로 확인됨',
  unlisted: '공개된 크롤러 대역에 없음',
  unconfirmed: '공개된 크롤러 대역에 없고 DNS로도 확인되지 않음',
  private: '사설 주소임. 로드 밸런서라면 X-Forwarded-For를 기록하고 --trust-proxy CIDR 옵션으로 점검 필요',
  proxy:
    '프록시에 가려 접속자를 알 수 없음. X-Forwarded-For를 기록하고 모든 프록시를 --trust-proxy CIDR 옵션으로 지정 필요',
  'two-addresses':
    '한 줄에 주소가 둘이어서 접속 주소를 알 수 없음. 서버의 로그 형식을 --log-format 옵션으로, 프록시를 --trust-proxy CIDR 옵션으로 지정 필요',
  'no-address': '로그에 IP 주소 대신 호스트 이름이나 익명화된 주소가 있거나 값이 없음. $remote_addr 또는 %a 기록 필요',
  'dns-failed': 'DNS 응답 없음. 다시 실행하거나 --resolver 또는 --no-dns 옵션 사용 필요',
  held: '보류 중인 변경에 포함된 주소임. crawlgate status로 확인 필요',
  'listed-later': '요청 이후에 공개된 주소임',
  'before-snapshots': '운영사의 네트워크에 속하고 첫 스냅숏보다 오래된 요청이므로 당시에는 공개 대역이었을 수 있음',
  'source-off': '운영사의 출처가 꺼져 있고 DNS로도 판정하지 못함',
  'ranges-missing': '운영사의 대역 정보가 없고 DNS로도 판정하지 못함. DNS 사용 또는 모든 출처의 동기화 필요',
  'ranges-stale': '운영사의 대역 정보가 오래되었고 DNS로도 판정하지 못함. DNS 사용 또는 최신 대역 동기화 필요',
  'ranges-unchecked':
    '운영사가 평소 쓰는 네트워크에 속하지만, 검증되지 않은 다운로드 파일에 없음. DNS 사용 또는 동기화 필요',
  'too-old': '대역과 DNS 정보보다 1년 넘게 오래된 요청이며, 그사이 정보가 바뀌었을 수 있음',
  'dns-needed': 'DNS로만 확인할 수 있는 크롤러이며 DNS로 판정하지 못함. DNS 사용 필요',
  'partial-proof': '운영사의 알려진 주소가 아니지만, 실제 요청이 다른 주소에서 올 수도 있음',
  'no-proof': '운영사가 사칭을 가려낼 수 있는 확인 방법을 제공하지 않음',
};

export const KOREAN: Messages = {
  title: '크롤러 점검 보고서',
  verdicts: { genuine: '정상', customer: '고객 경유', fake: '사칭', unknown: '판정 불가' },
  meanings: {
    genuine: '해당 운영사가 직접 관리하는 주소입니다.',
    customer: '운영사의 주소이지만 누구나 이를 거쳐 요청을 보낼 수 있습니다.',
    fake: '해당 운영사의 어느 크롤러에도 속하지 않는 주소입니다. 이 판정만 차단 대상입니다.',
    unknown: '판정할 근거가 부족합니다. 이 결과만으로 차단해서는 안 됩니다.',
  },
  reasons: REASONS,
  headings: {
    findings: '점검 결과',
    chart: '시간대별 요청 수',
    refused: '거부된 정상 크롤러',
    disallowed: 'robots.txt에서 금지한 경로를 요청한 정상 크롤러',
    exempt: 'robots.txt를 따르지 않는다고 공지된 수집기의 금지 경로 요청',
    fakes: '사칭 주소 (요청이 많은 순)',
    others: '고객 경유 및 판정 불가 주소',
    crawlers: '크롤러별 요청 수',
    unparsed: '읽지 못한 줄',
    method: '점검 방법 및 근거',
  },
  columns: {
    crawler: '크롤러',
    address: '주소',
    addresses: '주소',
    requests: '요청 수',
    verdict: '판정',
    status: '상태 코드',
    last: '최근 요청',
    agents: 'User-Agent',
    paths: '경로',
    evidence: '근거',
    log: '로그',
    line: '줄 번호',
    lines: '줄 수',
    layout: '형식',
    rule: '규칙',
    text: '내용',
    source: '출처',
    created: '공개 시각',
    digest: '대역 목록의 SHA-256',
  },
  made: (time) => `작성: crawlgate, ${time}.`,
  period: (first, last) => `대상 기간: ${first} ~ ${last}.`,
  claims: (claims, lines) => `전체 ${grouped(lines)}줄 중 크롤러를 표방한 요청은 ${grouped(claims)}건입니다.`,
  fakes: (requests, addresses) =>
    `주소 ${grouped(addresses)}개에서 크롤러 사칭 요청 ${grouped(requests)}건이 들어왔습니다.`,
  noFakes:
    '사칭으로 확인된 요청은 없습니다. crawlgate sources에 나오는 크롤러만 점검했으며, 그 밖의 로봇은 점검하지 않았습니다.',
  refused: (requests) =>
    `정상 크롤러의 요청 ${grouped(requests)}건이 거부되었습니다. 검색 결과에서 페이지가 빠질 수 있습니다.`,
  noRefusals: '거부된 정상 크롤러는 없습니다.',
  empty: '로그가 비어 있습니다.',
  doubt: (requests, reason) =>
    `판정 불가 ${grouped(requests)}건: ${REASONS[reason]}.${reason === 'two-addresses' ? ` 예: ${TWO_ADDRESS_FORMAT}` : ''}`,
  turnOn: (line) => `판정하려면 --all-sources 옵션을 쓰거나 설정에 다음 줄을 추가하십시오. ${line}`,
  suspected: (addresses) =>
    `프록시로 보이는 주소 ${grouped(addresses.length)}개는 --fakes 목록에서 제외했습니다(${addresses.slice(0, 5).join(', ')}). ` +
    `이 주소나 인접 주소가 ${PROXY_AGENTS}종 이상의 User-Agent나 ${PROXY_VISITORS}개 이상의 X-Forwarded-For 주소로 일반 요청을 전달하거나, 실제 크롤러를 포함한 모든 크롤러 요청을 다른 주소 대신 전달합니다. ` +
    '기관의 프록시는 --trust-proxy CIDR, 프록시가 아닌 주소는 --not-proxy CIDR 옵션으로 지정하십시오.',
  refusedUnknown: (requests) => `판정 불가 요청 ${grouped(requests)}건이 거부되었으며, 정상 크롤러일 수 있습니다.`,
  withoutStatus: (requests) => `요청 ${grouped(requests)}건은 로그에 상태 코드가 없어 거부 여부를 확인하지 못했습니다.`,
  withoutTime: (requests) => `요청 ${grouped(requests)}건은 시각을 읽을 수 없어 현재 대역으로 판정했습니다.`,
  partlyRead: (logs) =>
    `로그 ${grouped(logs.length)}개는 대부분의 줄이 형식에 맞지 않아 점검하지 못한 요청이 있을 수 있습니다(예: ${logs[0]}).`,
  agentsCutOff: (logs) =>
    `로그 ${grouped(logs.length)}개는 User-Agent가 잘린 것으로 보여 놓친 크롤러가 있을 수 있습니다(예: ${logs[0]}). ` +
    `전체가 기록되도록 HAProxy에 다음을 설정하십시오: ${CAPTURE_AGENT}`,
  skipped: (files) => `접속 로그가 아닌 파일 ${grouped(files.length)}개는 읽지 않았습니다(예: ${files[0]}).`,
  disallowed: (requests) => `정상 크롤러가 robots.txt에서 금지한 경로를 ${grouped(requests)}건 요청했습니다.`,
  noDisallowed: (requests) => `정상 요청 ${grouped(requests)}건 중 robots.txt 준수 대상 크롤러의 위반은 없습니다.`,
  layouts: (names) => `로그 형식: ${names.join('; ')}.`,
  window: (since, until) =>
    `${[since && `${since}부터`, until && `${until}까지`].filter(Boolean).join(' ')}의 요청만 집계했습니다.`,
  zone: (zone) => `시각은 ${zone} 기준입니다.`,
  early: (requests) => `첫 스냅숏보다 오래된 요청 ${grouped(requests)}건은 그 이후의 대역으로 판정했습니다.`,
  forwarded:
    '모든 요청에 X-Forwarded-For가 있습니다. 접속 주소가 기관의 프록시라면 차단하지 말고 --trust-proxy CIDR 옵션을 사용하십시오.',
  envoy:
    'Envoy의 기본 로그 형식에는 접속 주소가 없습니다. use_remote_address가 꺼져 있으면 클라이언트가 기록되는 주소를 위조하여 ' +
    '실제 크롤러로 보이거나 다른 주소가 차단되게 할 수 있습니다. Istio 형식에는 접속 주소가 있습니다.',
  spared: (addresses) =>
    `현재 크롤러가 사용하는 주소 ${grouped(addresses.length)}개는 --fakes 목록에서 제외했습니다(예: ${addresses[0]}).`,
  unparsed: (lines) => `크롤러가 언급된 ${grouped(lines)}줄을 읽지 못했습니다.`,
  problem: (message) => `점검이 완전하지 않습니다. ${message}`,
  network: (operator) => `${operator}의 네트워크임`,
  more: (rows) => `그 밖에 ${grouped(rows)}개가 더 있습니다. 전체 목록은 --json 옵션으로 확인할 수 있습니다.`,
  per: (hours) => `막대 하나는 ${hours < 24 ? `${hours}시간` : `${grouped(hours / 24)}일`}입니다.`,
  method: (dns) =>
    'User-Agent가 크롤러를 표방한 요청마다 해당 시점의 공개 IP 대역과 대조했습니다. ' +
    (dns ? '대역 밖의 주소는 역방향·정방향 DNS 조회로 확인했습니다.' : 'DNS는 사용하지 않았습니다.'),
};
