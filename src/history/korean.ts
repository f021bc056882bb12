import { grouped } from '../base/text.js';
import type { Words } from './messages.js';
import type { Gap } from './periods.js';

const GAPS: Record<Gap['reason'], (subject?: string) => string> = {
  'before-journal': () => '저널 기록이 시작되기 전입니다',
  'new-journal': () => '상태 데이터가 손상되거나 유실되어 저널을 새로 시작했습니다',
  'no-definitions': () => '저널에 각 목록의 구성이 기록되기 전입니다',
  clock: () => '호스트의 시계가 뒤로 조정되어 저널의 시각만으로는 적용 내용을 확정할 수 없습니다',
  lost: (lists) => `내보내기 대상에 남아 있던 목록(${lists})을 설명할 스냅숏이 없습니다`,
  lagging: (target) => `변경이 반영되지 않은 내보내기 대상(${target})에 주소가 남아 있었을 수 있습니다`,
  drift: (target) => `이 기간 중에 내보내기 대상(${target})의 세트에 주소가 임의로 추가되어 있었습니다`,
  abandoned: (place) => `갱신이 중단된 대상(${place})에 주소가 남아 있었을 수 있습니다`,
};

export const KOREAN: Words = {
  title: '허용 목록 변경 이력 보고서',
  actions: {
    first: '최초 스냅숏',
    accept: '자동 반영',
    hold: '보류',
    release: '보류 해제',
    approve: '승인',
    rollback: '롤백',
    recover: '복구',
    lose: '스냅숏 유실',
    adopt: '내보낸 파일에서 복원',
    drift: '임의 변경',
    lag: '내보내기 미반영',
    resume: '내보내기 재개',
    retire: '목록 제거',
    forget: '정리 완료',
    configure: '구성 변경',
  },
  headings: {
    findings: '요약',
    chart: '목록 크기 추이',
    decisions: '담당자의 결정',
    holds: '보류된 변경',
    drift: '임의 변경 탐지',
    changes: '전체 변경 내역',
    start: '기간 시작 시점의 목록',
    end: '기간 종료 시점의 목록',
    chain: '기록의 무결성',
  },
  columns: {
    line: '행',
    time: '시각',
    action: '구분',
    subject: '출처·대상',
    source: '출처',
    exporter: '내보내기 대상',
    who: '수행자',
    why: '사유',
    outcome: '처리 결과',
    details: '내용',
    list: '목록',
    sources: '출처',
    exporters: '내보내기 대상',
    ipv4: 'IPv4 대역 수',
    ipv6: 'IPv6 대역 수',
  },
  units: { ipv4: 'IPv4 주소 수', ipv6: 'IPv6 /64 네트워크 수' },
  summary: (host, since, until, zone) => `호스트: ${host}. 기간: ${since} ~ ${until}. 시각은 ${zone} 기준입니다.`,
  made: (time, folder) => `${time}에 crawlgate가 ${folder}의 상태 데이터로 작성했습니다.`,
  intact: (lines, files) =>
    `기록이 온전합니다. 저널 ${grouped(lines)}행과 저장된 파일 ${grouped(files)}개가 모두 해시와 일치합니다.`,
  damaged: '기록이 손상되어 이력을 표시할 수 없습니다.',
  head: (line) => `저널의 마지막 행은 ${line}행이며 해시는 다음과 같습니다.`,
  limits:
    '저널 전체가 다시 작성되지 않았는지 확인하려면 이 해시를 시스템 로그의 "Journal head" 행과 대조하십시오. ' +
    '저널은 적용하고 내보낸 내용을 보여 주며, 방화벽 규칙이 이를 사용했는지는 보여 주지 않습니다. ' +
    '저널에 기록된 문구는 원문 그대로 인용했습니다.',
  counts: (changes, approvals, rollbacks) =>
    `스냅숏 ${grouped(changes)}건이 적용되었습니다. 이 호스트와 허브에서 이루어진 승인은 ${grouped(approvals)}건, 롤백은 ${grouped(rollbacks)}건입니다.`,
  holds: (held, open) =>
    held === 0
      ? '보류된 변경이 없습니다.'
      : `변경 ${grouped(held)}건이 보류되었고, 기간 종료 시점에 보류 중인 것은 ${open}건입니다.`,
  drift: (times) =>
    times === 0 ? '기록된 임의 변경이 없습니다.' : `세트나 파일의 임의 변경이 ${grouped(times)}회 탐지되었습니다.`,
  gap: ({ from, until, reason, subject }, show) => {
    const [start, end] = [from && show(from), until && show(until)];
    const when = start && end ? `${start} ~ ${end}` : start ? `${start} 이후` : end ? `${end} 이전` : '전체 기간';
    return `확인 불가(${when}): ${GAPS[reason](subject)}.`;
  },
  lagging: (target) => `변경이 반영되지 않아 이전 목록이 남아 있었을 수 있는 내보내기 대상: ${target}.`,
  abandoned: (place) => `갱신이 중단되어 이전 내용이 남아 있는 대상: ${place}.`,
  definition: (list, sources) => `목록 ${list}: ${sources}.`,
  delivery: (target, lists) => `내보내기 대상 ${target}: ${lists}.`,
  mirror: (place, keys) => `미러 ${place}: ${keys ? `서명 키 ${keys}` : '서명 없음'}.`,
  settings: (source, values) => `출처 ${source}: ${values}.`,
  live: '방화벽에 직접 적용',
  onBehalf: (name) => `결정자: ${name}`,
  atHub: '허브에서 결정',
  noReason: '사유가 기록되지 않았습니다.',
  stillHeld: '보류 중',
  replaced: '새 파일로 대체',
  origin: (origin) => `수집 위치: ${origin}`,
  unknown: '확인할 수 없습니다. 이유는 요약에 있습니다.',
  noLists: '적용 중인 목록이 없었습니다.',
  none: '기록된 내역이 없습니다.',
  changesNote:
    '대역은 공개된 그대로이며 해당 출처의 직전 스냅숏과 비교한 것입니다. 보류된 변경의 대역은 적용되지 않습니다.',
  listsNote: '대역은 내보내기 대상에 전달된 대로 병합한 것입니다.',
};
