import { byFamily, coverageOf, toPrefixes } from '../../base/ip/prefix.js';
import { merge } from '../../base/ip/ranges.js';
import { jsonText } from '../../base/text.js';
import { NOT_CLAIMS } from '../../catalogue/agents.js';
import { anyOf } from '../../verdict/claim.js';
import { PRIVATE } from '../../verdict/client.js';
import { LISTED_VERDICTS } from '../../verdict/model.js';
import type { Files } from '../exporter.js';
import { checkQuota } from '../quota.js';
import { filledSets } from '../sets.js';
import { defineVerdictExporter } from '../verdict-exporter.js';
import { AWS_OPTIONS, ipSetFiles } from './aws-wafv2.js';

const NAME = 'crawlgate_verdict';
const MAX_PATTERN = 512;
/** In web ACL capacity units. AWS fixes it when the rule group is made. A pattern takes 3, and a set 1. */
const CAPACITY = 100;

// AWS's patterns have no look-around, so a token counts only between marks that no mention has, as in "; X/2.1;".
const PLAIN = ['(?:^|[;)] ?|\\d |(?:^| )\\()', '(?:/[\\d.]+)?(?:$|[;),]| [^a-z])'] as const;
const ANYWHERE = ['(?:^|[^a-z\\d])', '(?:$|[^a-z\\d])'] as const;

/** One pair of sets serves every crawler, so a fake that comes from another crawler's range gets no label. */
export const awsWafv2Verdict = defineVerdictExporter({
  type: 'aws-wafv2-verdict',
  options: AWS_OPTIONS,
  render({ tokens, groups, exemptPath }, options, context): Files {
    const valid = groups.filter(({ fakeUntil }) => fakeUntil && context.time && context.time < fakeUntil);
    const spared = coverageOf(valid.flatMap((group) => LISTED_VERDICTS.flatMap((verdict) => group[verdict])));
    const list = { name: NAME, sources: [], ...byFamily(toPrefixes(merge([...PRIVATE, ...spared]))) };
    // Read back as evidence, a name that ends in _v4 would stand for a list.
    const sets = filledSets([list]).map((set) => ({ ...set, name: set.name.replace(/v(?=\d$)/, 'ip') }));

    const judged = valid.flatMap((group) => group.tokens);
    const claims = patternsFor(judged, PLAIN).map(agentMatches);
    // Where a header names another agent too, that one may be the claim.
    const others = patternsFor(
      tokens.filter((token) => !judged.includes(token)),
      ANYWHERE,
    );
    const Name = options.namePrefix + NAME;
    const exceptions = [
      // The apply script puts each set's ARN in place of its name.
      ...sets.map(({ name }) => ({ IPSetReferenceStatement: { ARN: options.namePrefix + name } })),
      matches({ UriPath: {} }, `^${anyOf([exemptPath])}$`),
      ...[...others, NOT_CLAIMS.join('|')].map(agentMatches),
    ];
    const needed = 3 * (claims.length + exceptions.length);
    checkQuota({ what: 'capacity units', needed, limit: CAPACITY, remedy: 'Give your own sources fewer agents.' });

    const VisibilityConfig = { SampledRequestsEnabled: true, CloudWatchMetricsEnabled: true, MetricName: Name };
    const isClaim = claims.length > 1 ? { OrStatement: { Statements: claims } } : claims[0];
    const rule = {
      Name: 'fake',
      Priority: 0,
      Statement: {
        AndStatement: { Statements: [isClaim, ...exceptions.map((Statement) => ({ NotStatement: { Statement } }))] },
      },
      Action: { Count: {} },
      RuleLabels: [{ Name: 'crawlgate:fake' }],
      VisibilityConfig: { ...VisibilityConfig, MetricName: 'crawlgate_fake' },
    };
    const head = { Name, Scope: options.scope, Description: 'Labels fake crawlers, written by crawlgate' };
    return {
      ...ipSetFiles(sets, options, 'Turn off some sources.'),
      'rule-group.json': jsonText({ ...head, Capacity: CAPACITY, Rules: isClaim ? [rule] : [], VisibilityConfig }),
    };
  },
});

/** The tokens between these two patterns, spread over as many patterns as they need. */
function patternsFor(tokens: readonly string[], [before, after]: readonly [string, string]): string[] {
  const patternOf = (some: string[]): string => `${before}(?:${anyOf(some)})${after}`;
  const batches: string[][] = [];
  for (const token of tokens) {
    const last = batches.at(-1);
    if (last && `(?i)${patternOf([...last, token])}`.length <= MAX_PATTERN) last.push(token);
    else batches.push([token]);
  }
  return batches.map(patternOf);
}

function agentMatches(pattern: string): object {
  return matches({ SingleHeader: { Name: 'user-agent' } }, `(?i)${pattern}`);
}

function matches(FieldToMatch: object, RegexString: string): object {
  return { RegexMatchStatement: { RegexString, FieldToMatch, TextTransformations: [{ Priority: 0, Type: 'NONE' }] } };
}
